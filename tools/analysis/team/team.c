#include "analysis/team/team.h"

#include "reader/memory.h"

#include <stdlib.h>
#include <string.h>

static struct team_transport team = {.size = 1};

void team_join(const struct team_transport *transport)
{
    team = *transport;
}

uint32_t team_place(void)
{
    return team.place;
}

uint32_t team_size(void)
{
    return team.size;
}

uint32_t team_reader(const struct run *run, size_t index)
{
    return run->recordings[index]->reader;
}

void parcel_put(struct parcel *parcel, const void *bytes, size_t length)
{
    if (!length)
        return;
    if (length > parcel->capacity - parcel->length) {
        parcel->capacity = larger(2 * parcel->capacity, parcel->length + length);
        parcel->bytes = reallocate(parcel->bytes, parcel->capacity, 1);
    }
    memcpy(parcel->bytes + parcel->length, bytes, length);
    parcel->length += length;
}

void parcel_put_text(struct parcel *parcel, struct text text)
{
    parcel_put(parcel, &text.length, sizeof text.length);
    parcel_put(parcel, text.bytes, text.length);
    parcel_put(parcel, "", 1);
}

bool parcel_take(struct parcel *parcel, void *bytes, size_t length)
{
    if (!length)
        return true;
    if (length > parcel->length - parcel->taken) {
        memset(bytes, 0, length);
        return false;
    }
    memcpy(bytes, parcel->bytes + parcel->taken, length);
    parcel->taken += length;
    return true;
}

struct text parcel_take_text(struct parcel *parcel)
{
    size_t length;
    if (!parcel_take(parcel, &length, sizeof length) || length >= parcel->length - parcel->taken)
        return text_of("");
    struct text text = {(const char *)parcel->bytes + parcel->taken, length};
    parcel->taken += length + 1;
    return text;
}

void parcel_free(struct parcel *parcel)
{
    free(parcel->bytes);
    *parcel = (struct parcel){0};
}

struct parcel *parcels_new(void)
{
    return allocate(team.size, sizeof(struct parcel));
}

void parcels_free(struct parcel *parcels)
{
    for (uint32_t i = 0; i < team.size; i++)
        parcel_free(&parcels[i]);
    free(parcels);
}

void team_exchange(struct parcel *parcels)
{
    if (team.size > 1)
        team.exchange(parcels);
}

struct parcel *team_gather(struct parcel *mine)
{
    struct parcel *parcels = parcels_new();
    parcels[LEADER] = *mine;
    *mine = (struct parcel){0};
    team_exchange(parcels);
    return parcels;
}

struct parcel *team_share(struct parcel *mine)
{
    struct parcel *parcels = parcels_new();
    for (uint32_t i = 0; i < team.size; i++)
        if (i != team.place)
            parcel_put(&parcels[i], mine->bytes, mine->length);
    parcels[team.place] = *mine;
    *mine = (struct parcel){0};
    team_exchange(parcels);
    return parcels;
}

void team_announce(struct parcel *parcel)
{
    if (team.size > 1)
        team.announce(parcel);
}

bool team_any(bool holds)
{
    struct parcel mine = {0};
    parcel_put(&mine, &holds, holds ? sizeof holds : 0);
    struct parcel *all = team_share(&mine);
    for (uint32_t i = 0; i < team.size; i++)
        holds |= all[i].length > 0;
    parcels_free(all);
    return holds;
}

void team_send(uint32_t to, struct parcel *parcel)
{
    team.send(to, parcel);
    parcel_free(parcel);
}

struct parcel team_receive(uint32_t from)
{
    return team.receive(from);
}
