"""Reads what tests/mpi/transcript.c wrote, and pairs the messages by the rules of pmtap_hook.h."""

from collections import defaultdict, namedtuple

SEND, RECEIVE, ALL_TO_ALL, FROM_ROOT, TO_ROOT, FROM_EARLIER, AMONG_SOME = range(1, 8)
PENDING, WILDCARD, EAGER, LOST_COUNT = 1, 2, 4, 8

Call = namedtuple("Call", "rank began name bytes_out bytes_in")
Message = namedtuple(
    "Message", "rank began kind flags channel peer tag sequence bytes members started polled"
)


class Transcript:
    def __init__(self, directory):
        self.calls, self.messages, self.vain, self.warnings = [], [], set(), []
        for path in sorted(directory.glob("transcript.*")):
            rank = int(path.suffix[1:])
            for line in path.read_text().splitlines():
                kind, *words = line.split()
                if kind == "message":
                    self.messages.append(Message(rank, *map(int, words)))
                elif kind == "call":
                    self.calls.append(Call(rank, int(words[0]), words[1], *map(int, words[2:])))
                elif kind == "vain":
                    self.vain.add(words[0])
                elif kind == "warning":
                    self.warnings.append(" ".join(words))
        self._names = {(call.rank, call.began): call.name for call in self.calls}

    def named(self, name, rank):
        return [call for call in self.calls if (call.name, call.rank) == (name, rank)]

    def name_of(self, message):
        return self._names[message.rank, message.began]

    def starter_of(self, message):
        return self._names[message.rank, message.started or message.began]

    def never_completed(self):
        def key(each, ticks):
            return each.rank, ticks, each.kind, each.channel, each.peer, each.tag, each.sequence

        ended = {key(each, each.started) for each in self.messages}
        pending = [each for each in self.messages if each.flags & PENDING]
        return [each for each in pending if key(each, each.began) not in ended]

    def pair(self):
        """The (send, receive) pairs, and the ends that are left over."""
        sends, receives, left = {}, defaultdict(list), []
        for each in self.messages:
            if each.kind > RECEIVE or (each.kind == SEND and each.started):
                continue
            assert bool(each.flags & LOST_COUNT) == (not each.sequence)
            if not each.sequence:
                left.append(each)
            elif each.kind == SEND:
                key = (each.channel, each.rank, each.peer, each.tag, each.sequence)
                assert sends.setdefault(key, each) is each
            else:
                receives[each.channel, each.peer, each.rank, each.tag].append(each)
        pairs = []
        for key, alike in receives.items():
            in_order = sorted(alike, key=lambda each: each.started or each.began)
            numbers = sorted(each.sequence for each in alike)
            pairs += [(sends.pop((*key, n)), each) for n, each in zip(numbers, in_order)]
        return pairs, left + list(sends.values())

    def collectives(self):
        """The members' records of each, which must be all there and agree."""
        found = defaultdict(list)
        for each in self.messages:
            if each.kind > RECEIVE and not each.flags & PENDING:
                found[each.channel, each.sequence].append(each)
        for members in found.values():
            assert sorted(each.tag for each in members) == list(range(members[0].members))
            names = {self.starter_of(each).removesuffix("_c") for each in members}
            assert len({(m.kind, m.peer, m.members) for m in members}) == len(names) == 1
        return list(found.values())
