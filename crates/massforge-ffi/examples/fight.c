// A whole fight from C, with an area callback, events, a rollback and a save in the middle.
//
//     fight fight.toml

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "massforge.h"

// The game's own entities. An entity's key is its place here, plus one.
enum { MAGE_KEY = 1, UNITS = 4 };
typedef struct Game {
    int distance[UNITS];
    MfId nova;
} Game;

static void must(MfStatus status) {
    if (status == MF_OK) return;
    fprintf(stderr, "fight: %s\n", mf_last_error());
    exit(EXIT_FAILURE);
}

static MfId find(const MfRules *rules, MfKind kind, const char *name) {
    MfId id;
    must(mf_rules_find(rules, kind, name, &id));
    return id;
}

static void list_near(void *user, MfCall *call, MfId area) {
    const Game *game = user;
    (void)area;
    for (MfKey key = MAGE_KEY + 1; key <= UNITS; key++) {
        if (game->distance[key - 1] <= 5) must(mf_call_add_keys(call, &key, 1));
    }
}

static void populate(MfWorld *world, const MfRules *rules) {
    MfEntity units[UNITS];
    for (MfKey key = MAGE_KEY; key <= UNITS; key++) {
        MfSpawn spawn = {.size = sizeof spawn, .key = key};
        spawn.template_id = find(rules, MF_KIND_TEMPLATE, key == MAGE_KEY ? "mage" : "orc");
        must(mf_world_spawn(world, &spawn, &units[key - 1]));
    }
    MfValue level = {.id = find(rules, MF_KIND_INPUT, "level"), .value = MF_NUMBER(2)};
    MfAction poison = {.size = sizeof poison, .verb = MF_DO_APPLY, .source = units[0]};
    poison.subject = find(rules, MF_KIND_EFFECT, "poison");
    poison.inputs = &level;
    poison.input_count = 1;
    must(mf_world_perform_batch(world, &poison, units + 1, UNITS - 1));
}

static void report_deaths(MfWorld *world) {
    MfEvent events[16];
    size_t count, left;
    do {
        must(mf_world_drain_events(world, events, 16, sizeof *events, &count, &left));
        for (size_t i = 0; i < count; i++) {
            MfEntityInfo info = {.size = sizeof info};
            must(mf_entity_info(world, events[i].entity, &info));
            printf("%" PRIu64 " died at %.2f s\n", info.key, mf_time_to_seconds(events[i].time));
        }
    } while (left > 0);
}

static void play(MfWorld *world, const Game *game, int frames) {
    MfUse nova = {.size = sizeof nova, .ability = game->nova};
    must(mf_world_entity_with_key(world, MAGE_KEY, &nova.caster));
    while (frames-- > 0) {
        if (mf_world_can_use(world, &nova) == MF_OK) must(mf_world_use(world, &nova, NULL));
        must(mf_world_advance(world, MF_FRAME(60), NULL));
        report_deaths(world);
    }
}

// As netcode does when a prediction turns out wrong.
static void mispredict(MfWorld *world, const Game *game) {
    MfCheckpoint *checkpoint;
    must(mf_checkpoint_create(world, &checkpoint));
    play(world, game, 60);
    must(mf_world_rollback(world, checkpoint));
    must(mf_checkpoint_destroy(checkpoint));
}

static void save_and_load(MfWorld *world) {
    size_t length = 0;
    MfStatus status = mf_world_save(world, MF_ENCODING_BINARY, NULL, 0, &length);
    if (status != MF_ERROR_SHORT_BUFFER) must(status);
    uint8_t *bytes = malloc(length);
    must(mf_world_save(world, MF_ENCODING_BINARY, bytes, length, &length));
    must(mf_world_load(world, bytes, length, MF_MISFIT_REFUSE));
    free(bytes);
}

int main(int argc, char **argv) {
    MfRules *rules;
    MfWorld *world;
    must(mf_abi_check(MF_ABI_VERSION));
    must(mf_rules_load(argc > 1 ? argv[1] : "fight.toml", &rules));
    must(mf_world_create(rules, 7, &world));

    Game game = {.distance = {0, 2, 9, 4}, .nova = find(rules, MF_KIND_ABILITY, "nova")};
    must(mf_world_set_areas(world, list_near, &game));
    must(mf_world_record_events(world, MF_EVENT_DIED));
    populate(world, rules);
    mispredict(world, &game);
    play(world, &game, 165);
    save_and_load(world);
    play(world, &game, 435);

    uint64_t hash;
    must(mf_world_hash(world, &hash));
    printf("hash %016" PRIx64 "\n", hash);
    must(mf_world_destroy(world));
    must(mf_rules_destroy(rules));
    return EXIT_SUCCESS;
}
