/* Names parallel regions by their place in the code. */
#ifndef PMTAP_ANNOTATIONS_OMPT_PLACES_H
#define PMTAP_ANNOTATIONS_OMPT_PLACES_H

#include <pmtap.h>

/* "omp parallel FILE+0xADDRESS", as addr2line takes them. The first call for a place may lock. */
pmtap_id place_region(const void *return_address);

#endif
