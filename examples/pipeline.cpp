/* Stages that are named at run time work on batches, and one of them throws at a bad batch.
 *
 *     c++ -O2 -Iinclude examples/pipeline.cpp build/lib/libpmtap.a -pthread -ldl -o pipeline
 *     pmtap run -o runs/pipeline -- ./pipeline
 *     pmtap report runs/pipeline */
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <pmtap.hpp>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

using batch = std::vector<double>;

struct stage {
    std::string name;
    void (*apply)(batch &);
};

static void check(batch &values)
{
    if (values.empty())
        throw std::invalid_argument("an empty batch");
}

static void sort(batch &values)
{
    std::sort(values.begin(), values.end());
}

static void accumulate(batch &values)
{
    std::partial_sum(values.begin(), values.end(), values.begin());
}

static batch generate(unsigned number)
{
    PMTAP_SCOPE("generate");
    batch values(number % 10 == 9 ? 0 : 20000);
    std::generate(values.begin(), values.end(), std::minstd_rand(number + 1));
    return values;
}

static void process(const std::vector<stage> &stages, unsigned number)
{
    static const pmtap_id handle = pmtap_region("batch");
    const pmtap::scope whole(handle);
    batch values = generate(number);
    for (const stage &each : stages) {
        const pmtap::scope part(each.name);
        each.apply(values);
    }
    pmtap_count("values", static_cast<double>(values.size()));
}

int main()
{
    const std::vector<stage> stages{{"check", check}, {"sort", sort}, {"accumulate", accumulate}};
    const pmtap::scope all("pipeline");
    for (unsigned number = 0; number < 20; number++) {
        try {
            process(stages, number);
        } catch (const std::exception &error) {
            pmtap_mark(error.what());
            std::printf("batch %u: %s\n", number, error.what());
        }
        pmtap_step();
    }
}
