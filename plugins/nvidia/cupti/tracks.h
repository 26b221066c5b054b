/* The devices and streams of CUDA as tracks of the recording. Any thread may call. */
#ifndef PMTAP_NVIDIA_TRACKS_H
#define PMTAP_NVIDIA_TRACKS_H

#include <pmtap_plugin.h>

/* Asks the driver who the devices are. The last records come when it no longer answers. */
void tracks_learn_devices(void);

pmtap_id tracks_device(const pmtap_host *host, uint32_t ordinal);
pmtap_id tracks_stream(const pmtap_host *host, uint32_t ordinal, uint32_t stream);

#endif
