/* The charts of a run's steps and sensors, gathered from one process after another. */
#ifndef PMTAP_HTML_CURVES_H
#define PMTAP_HTML_CURVES_H

#include "analysis/survey.h"
#include "html/document.h"

/* Starts zeroed. */
struct curves {
    struct buckets steps;
    uint64_t steps_taken; /* by all processes, whether or not their times are known */
    uint32_t stepping_processes;
    struct sensor_chart *charts;
    size_t chart_count;
    struct names chart_names; /* also of those for which there was no room */
};

/* After survey_next, of a survey with WANT_HISTORY. */
void curves_add(struct curves *curves, const struct survey *survey);
void curves_free(struct curves *curves);

/* Each takes the finished survey, and writes nothing without data. */
void html_step_charts(struct html *html, const struct curves *curves, const struct survey *survey,
                      struct names *notes);
void html_io_chart(struct html *html, const struct survey *survey);

/* Of devices, or else of nodes. */
void html_sensor_charts(struct html *html, struct curves *curves, bool of_devices,
                        const struct survey *survey, struct names *notes);

#endif
