/* pmtap for C++11: all of pmtap.h, and guards that end a region or a span however a block is left.
 *
 *     pmtap::scope solving("solve");
 *
 * Nothing here throws or allocates. With -DPMTAP_DISABLE it all compiles to nothing. */
#ifndef PMTAP_HPP
#define PMTAP_HPP

#include "pmtap.h"

/* A guard without a variable would end at once. */
#if __cplusplus >= 202002L
#define PMTAP_NEEDS_VARIABLE_ [[nodiscard]]
#else
#define PMTAP_NEEDS_VARIABLE_
#endif

namespace pmtap
{

/* The two forms have different symbols, so that one program can mix files of both. */
#ifdef PMTAP_DISABLE
inline namespace disabled
{
#define PMTAP_IS_OFF_ true
#else
inline namespace enabled
{
#define PMTAP_IS_OFF_ __atomic_load_n(&pmtap_is_off, __ATOMIC_RELAXED)
#endif

/* A region that lasts as long as this object. It cannot move, because regions nest on a thread.
 * The name is looked up at once, and may then change or go. A `context` is from pmtap_context. */
class scope
{
  public:
    PMTAP_NEEDS_VARIABLE_ explicit scope(pmtap_id region, pmtap_path context = 0) noexcept
        : region_(region)
    {
        begin(context);
    }

    PMTAP_NEEDS_VARIABLE_ explicit scope(const char *name) noexcept
        : scope(PMTAP_IS_OFF_ ? 0 : pmtap_region(name), 0)
    {
    }

    /* Takes std::string, std::string_view and the like. */
    template <class Text, class = decltype(static_cast<const Text *>(nullptr)->data())>
    PMTAP_NEEDS_VARIABLE_ explicit scope(const Text &name) noexcept
        : scope(PMTAP_IS_OFF_ ? 0 : pmtap_region_n(name.size() ? name.data() : "", name.size()), 0)
    {
    }

    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;

    ~scope()
    {
        if (region_)
            pmtap_leave(region_);
    }

  private:
    /* Without a region, pmtap counts a bad argument, and there is nothing to end. */
    void begin(pmtap_path context) const noexcept
    {
        if (PMTAP_IS_OFF_)
            return;
        if (context)
            pmtap_enter_in(context, region_);
        else
            pmtap_enter(region_);
    }

    const pmtap_id region_;
};

/* A span that lasts as long as this object. It can move, also to another thread, so it suits a
 * request in flight, or a coroutine. */
class span
{
  public:
    PMTAP_NEEDS_VARIABLE_ explicit span(const char *name) noexcept : span_(pmtap_span_begin(name))
    {
    }

    span(span &&other) noexcept : span_(other.release())
    {
    }

    span &operator=(span &&other) noexcept
    {
        const pmtap_span taken = other.release();
        pmtap_span_end(span_);
        span_ = taken;
        return *this;
    }

    ~span()
    {
        pmtap_span_end(span_);
    }

  private:
    pmtap_span release() noexcept
    {
        const pmtap_span held = span_;
        span_ = pmtap_span();
        return held;
    }

    pmtap_span span_;
};

} /* inline namespace */
} /* namespace pmtap */

#undef PMTAP_NEEDS_VARIABLE_
#undef PMTAP_IS_OFF_
#endif
