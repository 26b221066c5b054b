/* An application of version 1.0, with every name of pmtap.hpp. */
#include <pmtap.hpp>
#include <utility>

struct text {
    const char *data() const
    {
        return "named!";
    }
    size_t size() const
    {
        return 5;
    }
};

int main()
{
    pmtap::span first("flight");
    pmtap::span second(std::move(first));
    first = std::move(second);
    pmtap_path context;
    {
        pmtap::scope outer("outer");
        context = pmtap_context();
        pmtap::scope named{text()};
    }
    pmtap::scope handle(pmtap_region("handle"), context);
}
