/* libotf2, loaded on demand so that the command runs on nodes that lack it. */
#ifndef PMTAP_EXPORT_OTF2_LIBRARY_H
#define PMTAP_EXPORT_OTF2_LIBRARY_H

#include <otf2/otf2.h>

#if OTF2_VERSION_MAJOR != 3
#error "needs OTF2 3"
#endif

/* clang-format off */
#define EACH_OTF2_FUNCTION(X) \
    X(Error_RegisterCallback) X(Error_GetDescription) \
    X(Archive_Open) X(Archive_Close) X(Archive_SetCreator) X(Archive_SetFlushCallbacks) \
    X(Archive_SetMemoryCallbacks) X(Archive_SetSerialCollectiveCallbacks) \
    X(Archive_OpenEvtFiles) X(Archive_CloseEvtFiles) X(Archive_OpenDefFiles) \
    X(Archive_CloseDefFiles) X(Archive_GetEvtWriter) X(Archive_CloseEvtWriter) \
    X(Archive_GetDefWriter) X(Archive_CloseDefWriter) X(Archive_GetGlobalDefWriter) \
    X(Archive_GetMarkerWriter) X(Archive_CloseMarkerWriter) \
    X(AttributeList_New) X(AttributeList_Delete) X(AttributeList_AddAttribute) \
    X(MarkerWriter_WriteDefMarker) X(MarkerWriter_WriteMarker) \
    X(EvtWriter_Enter) X(EvtWriter_Leave) X(EvtWriter_Metric) X(EvtWriter_GetNumberOfEvents) \
    X(EvtWriter_MpiSend) X(EvtWriter_MpiIsend) X(EvtWriter_MpiIsendComplete) \
    X(EvtWriter_MpiRecv) X(EvtWriter_MpiIrecvRequest) X(EvtWriter_MpiIrecv) \
    X(EvtWriter_MpiCollectiveBegin) X(EvtWriter_MpiCollectiveEnd) \
    X(EvtWriter_NonBlockingCollectiveRequest) X(EvtWriter_NonBlockingCollectiveComplete) \
    X(GlobalDefWriter_WriteClockProperties) X(GlobalDefWriter_WriteString) \
    X(GlobalDefWriter_WriteParadigm) X(GlobalDefWriter_WriteRegion) \
    X(GlobalDefWriter_WriteAttribute) X(GlobalDefWriter_WriteSystemTreeNode) \
    X(GlobalDefWriter_WriteSystemTreeNodeDomain) X(GlobalDefWriter_WriteLocationGroup) \
    X(GlobalDefWriter_WriteLocation) X(GlobalDefWriter_WriteGroup) X(GlobalDefWriter_WriteComm) \
    X(GlobalDefWriter_WriteMetricMember) X(GlobalDefWriter_WriteMetricClass) \
    X(GlobalDefWriter_WriteMetricInstance)
/* clang-format on */

extern struct libotf2 {
#define DECLARE_OTF2(name) __typeof__(OTF2_##name) *(name);
    EACH_OTF2_FUNCTION(DECLARE_OTF2)
} libotf2;

/* From now on, any error of the library calls `give_up`. */
void otf2_catch_errors(void (*give_up)(const char *reason));

void otf2_check(OTF2_ErrorCode code);
void *otf2_check_handle(void *handle) __attribute__((returns_nonnull));

/* Calls a function that returns a code, or one that returns a handle. */
#define OTF2_DO(function, ...) otf2_check(libotf2.function(__VA_ARGS__))
#define OTF2_GET(function, ...) otf2_check_handle(libotf2.function(__VA_ARGS__))

/* An archive whose writers each hold one chunk of memory. `most_members` is of any group. */
OTF2_Archive *otf2_open_archive(const char *directory, size_t most_members);

#endif
