/* The guards of pmtap.hpp, left in each way. It uses little of the library, to compile quickly. */
#include <pmtap.hpp>
#include <pthread.h>
#include <string>
#include <utility>

static void fail(pmtap_id handle)
{
    const pmtap::scope by_literal("literal");
    const pmtap::scope by_handle(handle);
    std::string name = "string";
    const pmtap::scope by_string(name);
    name = "pointer";
    const pmtap::scope by_pointer(name.c_str());
    name = "changed";
    PMTAP_SCOPE("macro");
    throw 1;
}

struct task {
    pmtap_path context;
    pmtap::span flight;
};

static void *work(void *argument)
{
    task *given = static_cast<task *>(argument);
    const pmtap::span taken(std::move(given->flight));
    const pmtap::scope working(pmtap_region("worker"), given->context);
    pthread_exit(nullptr);
}

int main()
{
    const pmtap::scope all(std::string("main"));
    try {
        fail(pmtap_region("handle"));
    } catch (int) {
        const pmtap::scope nameless(static_cast<const char *>(nullptr));
        const pmtap::scope caught("caught");
    }
    task given = {pmtap_context(), pmtap::span("replaced")};
    given.flight = pmtap::span("flight");
    pthread_t worker;
    return pthread_create(&worker, nullptr, work, &given) || pthread_join(worker, nullptr);
}
