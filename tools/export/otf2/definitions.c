#include "export/otf2/definitions.h"

#include "analysis/dictionary.h"
#include "export/otf2/mpi_calls.h"

#include <stdlib.h>

/* Tags may all differ. Past these, a string that comes again is defined again. */
#define REMEMBERED_STRINGS (1u << 18)
#define REMEMBERED_BYTES (16u << 20)

#define ATTRIBUTE_LIMIT 1024 /* libotf2's, for one event */

OTF2_StringRef define_string(struct definitions *definitions, struct text text)
{
    struct names *strings = &definitions->strings;
    if (strings->count == REMEMBERED_STRINGS || definitions->string_bytes > REMEMBERED_BYTES) {
        definitions->first_string += (OTF2_StringRef)strings->count;
        definitions->string_bytes = 0;
        names_free(strings);
        *strings = (struct names){0};
    }
    size_t known = strings->count;
    OTF2_StringRef string = definitions->first_string + names_add(strings, text) - 1;
    if (strings->count > known) {
        struct bytes *printable = &definitions->scratch;
        printable->length = 0;
        bytes_add_printable(printable, text);
        bytes_add(printable, "", 1);
        definitions->string_bytes += text.length;
        OTF2_DO(GlobalDefWriter_WriteString, definitions->writer, string, (char *)printable->data);
    }
    return string;
}

void define_paradigm(struct definitions *definitions, OTF2_Paradigm paradigm)
{
    const char *name = paradigm == OTF2_PARADIGM_MPI    ? "MPI"
                       : paradigm == OTF2_PARADIGM_CUDA ? "CUDA"
                       : paradigm == OTF2_PARADIGM_HIP  ? "HIP"
                                                        : NULL;
    if (!name || definitions->paradigms >> paradigm & 1)
        return;
    definitions->paradigms |= UINT64_C(1) << paradigm;
    OTF2_DO(GlobalDefWriter_WriteParadigm, definitions->writer, paradigm,
            define_string(definitions, text_of(name)),
            paradigm == OTF2_PARADIGM_MPI ? OTF2_PARADIGM_CLASS_PROCESS
                                          : OTF2_PARADIGM_CLASS_ACCELERATOR);
}

static void forget_process(struct definitions *definitions)
{
    map_free(&definitions->known_regions);
    map_free(&definitions->libraries);
    definitions->known_regions = definitions->libraries = (struct map){0};
}

void definitions_begin_process(struct definitions *definitions, const struct profile *profile)
{
    forget_process(definitions);
    for (size_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        const struct profile_region *call = profile_region(profile, tally->up);
        if (call && (tally->kind == PMTAP_NODE_BYTES_OUT || tally->kind == PMTAP_NODE_BYTES_IN))
            map_set(&definitions->libraries, call->name, tally->name + 1);
    }
}

struct region_kind {
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
};

static bool has_prefix(struct text text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static bool moves_memory(struct text details)
{
    for (struct detail detail; details_next(&details, &detail);)
        if (text_is(detail.key, KIND_KEY))
            return text_is(detail.text, "copy") || text_is(detail.text, "fill");
    return false;
}

static OTF2_Paradigm paradigm_of_stream(const struct profile *profile, uint32_t stream)
{
    const struct profile_object *object = profile_object(profile, stream);
    struct text backend = object ? object->backend : profile_string(profile, stream);
    return text_is(backend, "nvidia") ? OTF2_PARADIGM_CUDA
           : text_is(backend, "amd")  ? OTF2_PARADIGM_HIP
                                      : OTF2_PARADIGM_NONE;
}

/* A call in which its process died may never have been tallied, so MPI's go by their names. */
static struct region_kind kind_of_region(const struct definitions *definitions,
                                         const struct profile *profile, uint32_t name_id)
{
    struct text name = profile_string(profile, name_id);
    if (has_prefix(name, MPI_PREFIX))
        return (struct region_kind){mpi_call_named(name).role, OTF2_PARADIGM_MPI};
    uint32_t library = map_get(&definitions->libraries, name_id);
    if (!library || text_is(name, PMTAP_OTHER_NAME))
        return (struct region_kind){OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_USER};
    bool is_io = text_is(profile_string(profile, library - 1), IO_LIBRARY);
    return (struct region_kind){is_io ? OTF2_REGION_ROLE_FILE_IO : OTF2_REGION_ROLE_WRAPPER,
                                OTF2_PARADIGM_NONE};
}

static struct region_kind kind_of(const struct definitions *definitions,
                                  const struct writer *writer, const struct event *event,
                                  uint32_t stream)
{
    struct text name = event_name(writer, event);
    if (event->category == CATEGORY_ACTIVITY)
        return (struct region_kind){moves_memory(event->details) ? OTF2_REGION_ROLE_DATA_TRANSFER
                                                                 : OTF2_REGION_ROLE_FUNCTION,
                                    paradigm_of_stream(writer->profile, stream)};
    if (event->category == CATEGORY_LAUNCH)
        return (struct region_kind){OTF2_REGION_ROLE_WRAPPER,
                                    has_prefix(name, "cu")    ? OTF2_PARADIGM_CUDA
                                    : has_prefix(name, "hip") ? OTF2_PARADIGM_HIP
                                                              : OTF2_PARADIGM_NONE};
    return kind_of_region(definitions, writer->profile, event->name_id);
}

OTF2_RegionRef define_region(struct definitions *definitions, const struct writer *writer,
                             const struct event *event, uint32_t stream)
{
    uint64_t key = map_pair(event->category, event->name_id);
    uint32_t number = map_get(&definitions->known_regions, key);
    if (number)
        return number - 1;
    struct region_kind kind = kind_of(definitions, writer, event, stream);
    struct text symbol = profile_string(writer->profile, event->name_id);
    size_t known = definitions->regions.count;
    number = names_add_joined(&definitions->regions, (struct text){(char *)&kind, sizeof kind}, ' ',
                              symbol);
    if (number > known) {
        define_paradigm(definitions, kind.paradigm);
        OTF2_StringRef name = define_string(definitions, event_name(writer, event));
        OTF2_StringRef canonical = define_string(definitions, symbol);
        OTF2_StringRef none = define_string(definitions, text_of(""));
        /* Scalasca and Cube know MPI's regions by this "file". */
        OTF2_StringRef file =
            kind.paradigm == OTF2_PARADIGM_MPI ? define_string(definitions, text_of("MPI")) : none;
        OTF2_DO(GlobalDefWriter_WriteRegion, definitions->writer, number - 1, name, canonical, none,
                kind.role, kind.paradigm, OTF2_REGION_FLAG_NONE, file, 0, 0);
    }
    map_set(&definitions->known_regions, key, number);
    return number - 1;
}

static OTF2_AttributeRef define_attribute(struct definitions *definitions, struct text key,
                                          OTF2_Type type)
{
    uint32_t name = detail_key_number(&definitions->keys, key, definitions->lists);
    uint32_t number = map_get(&definitions->attributes, map_pair(name, type));
    if (!number) {
        number = (uint32_t)definitions->attributes.count + 1;
        map_set(&definitions->attributes, map_pair(name, type), number);
        OTF2_StringRef none = define_string(definitions, text_of(""));
        OTF2_DO(GlobalDefWriter_WriteAttribute, definitions->writer, number - 1,
                define_string(definitions, names_text(&definitions->keys.names, name)), none, type);
    }
    return number - 1;
}

static void add_attribute(struct definitions *definitions, const struct profile *profile,
                          const struct detail *detail)
{
    static const OTF2_Type types[] = {
        [DETAIL_FLAG] = OTF2_TYPE_UINT64,  [DETAIL_UNSIGNED] = OTF2_TYPE_UINT64,
        [DETAIL_SIGNED] = OTF2_TYPE_INT64, [DETAIL_DOUBLE] = OTF2_TYPE_DOUBLE,
        [DETAIL_TEXT] = OTF2_TYPE_STRING,  [DETAIL_STRING] = OTF2_TYPE_STRING};
    OTF2_AttributeValue value = {.uint64 = detail->number};
    if (detail->type == DETAIL_TEXT)
        value.stringRef = define_string(definitions, detail->text);
    else if (detail->type == DETAIL_STRING)
        value.stringRef = define_string(definitions, profile_string(profile, detail->number));
    OTF2_Type type = types[detail->type];
    OTF2_DO(AttributeList_AddAttribute, definitions->list,
            define_attribute(definitions, detail->key, type), type, value);
}

OTF2_AttributeList *define_attributes(struct definitions *definitions, const struct writer *writer,
                                      struct text details)
{
    if (!details.length)
        return NULL;
    if (!definitions->list)
        definitions->list = otf2_check_handle(libotf2.AttributeList_New());
    definitions->lists++;
    size_t count = 0;
    for (struct detail detail; details_next(&details, &detail);)
        if (!detail_is_flow(&detail) && count++ < ATTRIBUTE_LIMIT)
            add_attribute(definitions, writer->profile, &detail);
    return definitions->list;
}

void definitions_free(struct definitions *definitions)
{
    forget_process(definitions);
    free(definitions->scratch.data);
    names_free(&definitions->strings);
    names_free(&definitions->regions);
    detail_keys_free(&definitions->keys);
    map_free(&definitions->attributes);
    if (definitions->list)
        libotf2.AttributeList_Delete(definitions->list);
}
