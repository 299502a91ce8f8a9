// A caller's mistake is an error that names its cause and changes nothing, and structs of other
// versions are understood.

#include <math.h>

#include "check.h"

static void bad_text(void) {
    MfRules *loaded = rules;
    MfId id;
    FAILS(mf_rules_parse("[effects.a]\ndurration = 1", &loaded), MF_ERROR_RULES, "`duration`");
    HOLDS(!loaded);
    FAILS(mf_rules_load("absent.toml", &loaded), MF_ERROR_RULES, "absent.toml");
    FAILS(mf_rules_parse("\xff", &loaded), MF_ERROR_UTF8, "`toml`");
    FAILS(mf_rules_parse(NULL, &loaded), MF_ERROR_NULL, "`toml`");
    FAILS(mf_rules_from_sources(NULL, 0, &loaded), MF_ERROR_ARGUMENT, "main file");
    FAILS(mf_rules_find(rules, MF_KIND_EFFECT, "poisn", &id), MF_ERROR_NAME, "`poison`");
    FAILS(mf_world_intern(world, MF_KIND_TAG, "a..b", &id), MF_ERROR_NAME, "a..b");
    OK(mf_world_flush(world));
    HOLDS(strstr(mf_last_error(), "a..b"));
}

static void bad_values(void) {
    uint64_t before = hash_of(world);
    MfId id, health = ID(ATTRIBUTE, "health");
    MfNumber value;
    FAILS(mf_world_advance(world, -1, NULL), MF_ERROR_ARGUMENT, "negative");
    FAILS(mf_world_tick(world, INT64_MAX, NULL), MF_ERROR_ARGUMENT, "overflow");
    IS(mf_world_set_dilation(world, -1), MF_ERROR_ARGUMENT);
    IS(mf_time_from_seconds(NAN, &value), MF_ERROR_ARGUMENT);
    IS(mf_number_from_double(1e300, &value), MF_ERROR_ARGUMENT);
    IS(mf_world_evaluate(world, "1 +", orc, NOBODY, &value), MF_ERROR_RULES);
    IS(mf_rules_find(rules, 99, "poison", &id), MF_ERROR_ARGUMENT);
    IS(mf_world_intern(world, MF_KIND_EFFECT, "poison", &id), MF_ERROR_ARGUMENT);
    FAILS(mf_world_perform(world, SIZED(MfAction, .verb = 99), NULL), MF_ERROR_ARGUMENT, "99");
    FAILS(mf_world_perform(world, DO(APPLY, .subject = health, .target = orc), NULL),
          MF_ERROR_ARGUMENT, "an attribute");
    IS(mf_entity_attribute(world, orc, 0, &value), MF_ERROR_ARGUMENT);
    IS(mf_entity_attribute(world, orc, health + 1000, &value), MF_REFUSED_UNKNOWN_ID);
    IS(mf_world_perform(world, DO(ADD_TAG, .subject = ID(TAG, "low") + 1000, .target = orc), NULL),
       MF_REFUSED_UNKNOWN_ID);
    MfAction *misplaced[] = {DO(HEAL, .subject = health), DO(HEAL, .count = 2),
                             DO(APPLY, .subject = ID(EFFECT, "ward"), .amount = 1)};
    for (int i = 0; i < 3; i++) {
        IS(mf_world_perform_batch(world, misplaced[i], &orc, 1), MF_REFUSED_BAD_OPTION);
    }
    IS(mf_world_perform_batch(world, DO(HEAL, .count = 0), &orc, SIZE_MAX), MF_ERROR_ARGUMENT);
    IS(hash_of(world), before);
}

static void a_bad_output_stops_the_work(void) {
    uint64_t before = hash_of(world);
    MfSpawn *imp = SIZED(MfSpawn, .template_id = ID(TEMPLATE, "orc"));
    MfAction *hit = DO(DAMAGE, .amount = MF_ONE, .target = orc);
    FAILS(mf_world_spawn(world, imp, NULL), MF_ERROR_NULL, "`entity`");
    FAILS(mf_world_spawn_batch(world, imp, NULL, 2), MF_ERROR_NULL, "`entities`");
    FAILS(mf_world_perform(world, hit, &(MfOutcome){0}), MF_ERROR_ARGUMENT, "sizeof");
    FAILS(mf_world_advance(world, 1, &(MfProgress){.size = 3}), MF_ERROR_ARGUMENT, "`progress`");
    hit->label_count = 1;
    FAILS(mf_world_perform(world, hit, NULL), MF_ERROR_NULL, "`labels`");
    IS(hash_of(world), before);
}

static void stale_handles(void) {
    MfWorld *own = world;
    OK(mf_world_create(rules, 1, &world));
    MfEntity stranger = spawn("mage", 1);
    OK(mf_world_destroy(world));
    world = own;
    OK(mf_world_despawn(world, orc));
    spawn("orc", 3);

    MfEntity stale[] = {orc, stranger, NOBODY, {UINT64_MAX, UINT64_MAX}, {UINT64_MAX, mage.high}};
    for (int i = 0; i < 5; i++) {
        MfNumber value;
        MfBool exists;
        uint32_t count;
        OK(mf_entity_exists(world, stale[i], &exists));
        IS(exists, 0);
        IS(mf_entity_attribute(world, stale[i], ID(ATTRIBUTE, "health"), &value), MF_REFUSED_STALE);
        IS(mf_entity_tag_count(world, stale[i], ID(TAG, "low"), &count), MF_REFUSED_STALE);
        IS(mf_entity_shield(world, stale[i], &value), MF_REFUSED_STALE);
        IS(mf_entity_info(world, stale[i], SIZED(MfEntityInfo, .key = 0)), MF_REFUSED_STALE);
        IS(mf_world_perform(world, DO(HEAL, .target = stale[i]), NULL), MF_REFUSED_STALE);
        IS(mf_world_despawn(world, stale[i]), MF_REFUSED_STALE);
        MfUse *drain = SIZED(MfUse, .ability = ID(ABILITY, "drain"), .caster = mage, .target = stale[i]);
        IS(mf_world_use(world, drain, NULL), MF_REFUSED_BAD_TARGET);
    }
    IS(mf_world_cancel_ticket(world, (MfTicket){0, 0}), MF_REFUSED_STALE);
    IS(mf_world_cancel_use(world, (MfLifecycle){5, mage.high}), MF_REFUSED_STALE);
    IS(mf_world_remove_instance(world, mage, (MfInstance){5, mage.high}), MF_REFUSED_STALE);
}

static void short_buffers(void) {
    MfEntity entities[2] = {NOBODY, NOBODY};
    size_t count;
    FAILS(mf_world_entities(world, entities, 1, &count), MF_ERROR_SHORT_BUFFER, "needs 2");
    HOLDS(count == 2 && MF_IS_NULL(entities[1]));
    char name[] = "??????";
    IS(mf_world_name(world, ID(EFFECT, "poison"), name, 6, &count), MF_ERROR_SHORT_BUFFER);
    HOLDS(count == 7 && !strcmp(name, "??????"));
}

static void structs_of_other_versions(void) {
    struct { MfAction known; uint64_t added; } newer = {*DO(DAMAGE, .amount = 5, .target = orc), 1};
    struct { MfOutcome known; uint64_t added; } outcome = {{.size = sizeof outcome}, 1};
    newer.known.size = sizeof newer;
    FAILS(mf_world_perform(world, &newer.known, NULL), MF_ERROR_VERSION, "`action`");
    newer.added = 0;
    OK(mf_world_record_events(world, MF_EVENT_DAMAGED));
    OK(mf_world_perform(world, &newer.known, &outcome.known));
    HOLDS(outcome.known.amount == 5 && outcome.added == 0 && outcome.known.size == sizeof outcome);

    MfAction older = *DO(DAMAGE, .amount = 6, .target = orc, .label_count = 99);
    older.size = offsetof(MfAction, labels);
    MfOutcome cut = {.size = offsetof(MfOutcome, instance), .instance = {7, 7}};
    for (int i = 0; i < 3; i++) OK(mf_world_perform(world, &older, &cut));
    HOLDS(cut.amount == 6 && cut.instance.low == 7);

    struct { MfEventKinds kind; MfTime time; } small[3] = {[2] = {7, 7}};
    struct { MfEvent known; uint64_t added; } large[2] = {{.added = 1}, {.added = 1}};
    size_t count;
    OK(mf_world_drain_events(world, (MfEvent *)small, 2, sizeof *small, &count, NULL));
    HOLDS(count == 2 && small[1].kind == MF_EVENT_DAMAGED && small[2].kind == 7);
    OK(mf_world_drain_events(world, &large[0].known, 2, sizeof *large, &count, NULL));
    HOLDS(count == 2 && large[1].known.amount == 6 && large[1].added == 0);

    IS(mf_abi_version(), MF_ABI_VERSION);
    FAILS(mf_abi_check(MF_ABI_VERSION + 1), MF_ERROR_VERSION, "needs ABI");
    IS(mf_abi_check(MF_ABI_VERSION - (1 << 16)), MF_ERROR_VERSION);
}

int main(void) {
    IS(strlen(mf_last_error()), 0);
    void (*const tests[])(void) = {bad_text,      bad_values,    a_bad_output_stops_the_work,
                                   stale_handles, short_buffers, structs_of_other_versions,
                                   NULL};
    return run(tests);
}
