// Calls as bytes: diverted for lockstep peers, and recorded for a replay that needs no host code.

#include "check.h"

typedef struct Tape {
    uint8_t bytes[1 << 16];
    size_t ends[16], count, length;
    int released;
} Tape;

static Tape tape;

static MfBool append(void *user, const uint8_t *bytes, size_t length) {
    Tape *to = user;
    if (to->count == 16) return 0;
    memcpy(to->bytes + to->length, bytes, length);
    to->ends[to->count++] = to->length += length;
    return 1;
}

static void release(void *user) { ((Tape *)user)->released++; }

static MfStatus execute(MfWorld *peer, size_t index, MfReply *reply, MfList *batch) {
    const size_t start = index ? tape.ends[index - 1] : 0;
    return mf_world_execute(peer, tape.bytes + start, tape.ends[index] - start, reply, batch);
}

static void peers_execute_the_same_commands(void) {
    MfWorld *peer;
    size_t length;
    memset(&tape, 0, sizeof tape);
    OK(mf_world_create(rules, 0, &peer));
    OK(mf_world_save(world, MF_ENCODING_BINARY, tape.bytes, sizeof tape.bytes, &length));
    OK(mf_world_load(peer, tape.bytes, length, MF_MISFIT_REFUSE));

    const uint64_t before = hash_of(world);
    MfEntity pack[3] = {orc, orc, orc};
    OK(mf_world_divert_commands(world, MF_ENCODING_BINARY, append, &tape));
    OK(mf_world_spawn_batch(world, SIZED(MfSpawn, .template_id = ID(TEMPLATE, "orc")), pack, 3));
    PERFORM(APPLY, .subject = ID(EFFECT, "poison"), .target = orc, .source = mage);
    OK(mf_world_use(world, SIZED(MfUse, .ability = ID(ABILITY, "blink"), .caster = orc), NULL));
    OK(mf_world_divert_commands(world, MF_ENCODING_JSON, append, &tape));
    OK(mf_world_advance(world, MF_SECONDS(2), NULL));
    HOLDS(hash_of(world) == before && MF_IS_NULL(pack[2]) && tape.count == 4 && tape.bytes[tape.ends[2]] == '{');

    for (int turn = 0; turn < 2; turn++) {
        MfWorld *each = turn ? peer : world;
        MfReply reply = {.size = sizeof reply};
        MfList batch = MF_LIST(pack);
        batch.capacity = 2;
        OK(execute(each, 0, NULL, &batch));
        HOLDS(batch.count == 3 && !MF_IS_NULL(pack[1]) && MF_IS_NULL(pack[2]));
        OK(execute(each, 1, &reply, NULL));
        HOLDS(!MF_IS_NULL(reply.instance));
        IS(execute(each, 2, &reply, NULL), MF_REFUSED_NOT_GRANTED);
        OK(execute(each, 3, &reply, NULL));
        IS(reply.elapsed, MF_SECONDS(2));
    }
    HOLDS(hash_of(peer) == hash_of(world) && value_of(orc, "owner.health") == MF_NUMBER(90));
    IS(mf_world_execute(peer, tape.bytes, 1, NULL, NULL), MF_ERROR_SAVE);
    OK(mf_world_destroy(peer));

    tape.count = 16;
    IS(mf_world_flush(world), MF_ERROR_WRITE);
    OK(mf_world_divert_commands(world, MF_ENCODING_BINARY, NULL, NULL));
    OK(mf_world_flush(world));
}

static void list_orc(void *user, MfCall *call, MfId area) {
    (void)user, (void)area;
    OK(mf_call_add_members(call, &orc, 1));
}

static void play(void) {
    OK(mf_world_set_areas(world, list_orc, NULL));
    OK(mf_world_advance(world, MF_SECONDS(1), NULL));
    OK(mf_world_note(world, "the boss appears"));
    PERFORM(APPLY, .subject = ID(EFFECT, "poison"), .area = ID(AREA, "near"), .source = mage);
    OK(mf_world_advance(world, MF_SECONDS(4), NULL));
}

static MfReplayStatus replay_tape(const MfRules *under, uint64_t *hash) {
    MfWorld *replay;
    MfReplayStatus status = {.size = sizeof status};
    OK(mf_replay_create(tape.bytes, tape.length, under, &replay));
    OK(mf_replay_play(replay, MF_NEVER, &status));
    *hash = hash_of(replay);
    OK(mf_world_destroy(replay));
    return status;
}

static void a_recording_in_memory_is_replayed(void) {
    MfBool recording;
    OK(mf_world_start_recording(world, SIZED(MfRecorder, .hash_each_command = 1)));
    FAILS(mf_world_start_recording(world, SIZED(MfRecorder, .keep_last = 0)), MF_ERROR_RECORDING, "already");
    play();
    OK(mf_world_stop_recording(world));
    OK(mf_world_is_recording(world, &recording));
    IS(recording, 0);
    IS(mf_world_recorded(world, NULL, 0, &tape.length), MF_ERROR_SHORT_BUFFER);
    OK(mf_world_recorded(world, tape.bytes, sizeof tape.bytes, &tape.length));

    MfWorld *replay;
    MfEvent hits[4];
    size_t count;
    char findings[512];
    MfReplayStatus status = {.size = sizeof status};
    OK(mf_replay_create(tape.bytes, tape.length, NULL, &replay));
    OK(mf_world_record_events(replay, MF_EVENT_DAMAGED));
    OK(mf_replay_play(replay, MF_SECONDS(4), &status));
    OK(mf_world_drain_events(replay, hits, 4, sizeof *hits, &count, NULL));
    HOLDS(!status.is_over && count == 1 && hits[0].entity_key == 2 && hits[0].origin == ID(EFFECT, "poison"));
    FAILS(mf_world_flush(replay), MF_ERROR_ARGUMENT, "no commands");
    OK(mf_replay_play(replay, MF_NEVER, &status));
    HOLDS(status.is_over && !status.diverged && status.ending == MF_ENDING_WHOLE && status.hashes >= 3);
    IS(hash_of(replay), hash_of(world));
    OK(mf_replay_findings(replay, findings, sizeof findings, &count));
    HOLDS(strstr(findings, "\"commands\":3"));
    OK(mf_replay_finish(replay));
    OK(mf_world_flush(replay));
    FAILS(mf_replay_play(replay, MF_NEVER, NULL), MF_ERROR_ARGUMENT, "not a replay");
    OK(mf_world_destroy(replay));

    MfDocument *document;
    MfRules *weaker;
    uint64_t hash;
    const char *const keys[] = {"effects", "poison", "inputs", "level"};
    OK(mf_document_load("rules.toml", &document));
    OK(mf_document_set(document, keys, 4, "0.5"));
    OK(mf_document_compile(document, &weaker));
    status = replay_tape(weaker, &hash);
    HOLDS(status.commands == 3 && status.hashes == 0 && hash != hash_of(world));
    OK(mf_rules_destroy(weaker));
    OK(mf_document_destroy(document));
}

static void a_stream_that_was_never_closed_is_replayed(void) {
    uint64_t hash;
    memset(&tape, 0, sizeof tape);
    IS(mf_world_stream_recording(world, SIZED(MfRecorder, .keep_last = 1), append, release, &tape), MF_ERROR_ARGUMENT);
    IS(tape.released, 1);
    OK(mf_world_stream_recording(world, SIZED(MfRecorder, .hash_interval = MF_SECONDS(1)), append, release, &tape));
    play();
    IS(replay_tape(NULL, &hash).ending, MF_ENDING_CUT_SHORT);
    IS(hash, hash_of(world));

    tape.count = 16;
    OK(mf_world_advance(world, MF_SECONDS(1), NULL));
    IS(mf_world_flush_recording(world), MF_ERROR_WRITE);
    IS(mf_world_stop_recording(world), MF_ERROR_WRITE);
    IS(tape.released, 2);
}

static char path[4096];

static void a_file_follows_the_game_into_its_next_world(void) {
    MfWorld *next;
    uint64_t hash;
    FAILS(mf_world_start_recording(world, SIZED(MfRecorder, .path = "no/such/folder.rec")), MF_ERROR_WRITE, "folder.rec");
    OK(mf_world_start_recording(world, SIZED(MfRecorder, .path = path)));
    play();
    IS(mf_world_start_recording(world, SIZED(MfRecorder, .path = path)), MF_ERROR_RECORDING);
    OK(mf_world_create(rules, 5, &next));
    OK(mf_world_take_over_recording(next, world));
    OK(mf_world_advance(next, MF_SECONDS(9), NULL));
    OK(mf_world_stop_recording(next));

    FILE *file = fopen(path, "rb");
    tape.length = fread(tape.bytes, 1, sizeof tape.bytes, file);
    fclose(file);
    IS(replay_tape(NULL, &hash).ending, MF_ENDING_WHOLE);
    IS(hash, hash_of(next));
    OK(mf_world_destroy(next));
    IS(remove(path), 0);
}

int main(int count, char **arguments) {
    HOLDS(count == 1 && snprintf(path, sizeof path, "%s.rec", arguments[0]) > 0);
    void (*const tests[])(void) = {peers_execute_the_same_commands, a_recording_in_memory_is_replayed,
                                   a_stream_that_was_never_closed_is_replayed,
                                   a_file_follows_the_game_into_its_next_world, NULL};
    return run(tests);
}
