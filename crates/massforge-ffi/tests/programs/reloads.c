// Saves, snapshots and checkpoints bring state back, and a bad one changes nothing.

#include "check.h"

static uint8_t bytes[1 << 16];
static size_t length;

static void begin_a_fight(void) {
    PERFORM(APPLY, .subject = ID(EFFECT, "poison"), .target = orc, .source = mage);
    OK(mf_world_use(world, SIZED(MfUse, .ability = ID(ABILITY, "drain"), .caster = mage, .target = orc), NULL));
    OK(mf_world_advance(world, MF_MILLISECONDS(2500), NULL));
}

static size_t events_left(void) {
    MfEvent event;
    size_t count, left;
    OK(mf_world_drain_events(world, &event, 1, sizeof event, &count, &left));
    return count + left;
}

static void a_world_in_both_encodings(void) {
    begin_a_fight();
    uint64_t saved = hash_of(world);
    OK(mf_world_record_events(world, MF_EVENT_DAMAGED));
    for (MfEncoding encoding = MF_ENCODING_BINARY; encoding <= MF_ENCODING_JSON; encoding++) {
        size_t needed;
        IS(mf_world_save(world, encoding, bytes, 10, &needed), MF_ERROR_SHORT_BUFFER);
        OK(mf_world_save(world, encoding, bytes, needed, &length));
        HOLDS(length == needed && (bytes[0] == '{') == (encoding == MF_ENCODING_JSON));
        MfSaveInfo *info = SIZED(MfSaveInfo, .kind = 0);
        OK(mf_save_info(bytes, length, info));
        HOLDS(info->kind == MF_SAVE_WORLD && info->time == MF_MILLISECONDS(2500) && info->schema == 1);

        OK(mf_world_advance(world, MF_SECONDS(9), NULL));
        IS(events_left(), 3);
        uint64_t later = hash_of(world);
        FAILS(mf_world_load(world, bytes, length / 2, MF_MISFIT_REFUSE), MF_ERROR_SAVE, "the save");
        IS(mf_world_load(world, bytes, length, 9), MF_ERROR_ARGUMENT);
        HOLDS(hash_of(world) == later && later != saved);
        OK(mf_world_load(world, bytes, length, MF_MISFIT_REFUSE));
        HOLDS(hash_of(world) == saved && events_left() == 0);
        IS(mf_world_despawn(world, orc), MF_REFUSED_STALE);
        uint32_t index;
        OK(mf_world_entity_with_key(world, 2, &orc));
        OK(mf_entity_index(orc, &index));
        HOLDS(index == 1 && value_of(orc, "owner.health") == MF_NUMBER(89));
    }
    IS(mf_world_save(world, 9, bytes, sizeof bytes, &length), MF_ERROR_ARGUMENT);
    MfRestore *whole = SIZED(MfRestore, .entity = orc, .bytes = bytes, .length = length);
    FAILS(mf_world_restore(world, whole), MF_ERROR_SAVE, "world save");
    FAILS(mf_write_file("absent/save", bytes, length), MF_ERROR_SAVE, "absent");
}

static void snapshots(void) {
    begin_a_fight();
    MfEntity twin = spawn("mage", 3), imp = spawn("orc", 4);
    OK(mf_entity_snapshot(world, mage, 0, MF_ENCODING_BINARY, bytes, sizeof bytes, &length));
    MfSaveInfo *info = SIZED(MfSaveInfo, .kind = 0);
    OK(mf_save_info(bytes, length, info));
    HOLDS(info->kind == MF_SAVE_ENTITY && info->format >= 4 && info->needs_target);
    MfRestore *restore = SIZED(MfRestore, .entity = twin, .bytes = bytes, .length = length);
    IS(mf_world_can_restore(world, restore), MF_REFUSED_UNRESOLVED_TARGET);
    restore->target = imp;
    OK(mf_world_restore(world, restore));
    IS(value_of(twin, "casting(owner)"), MF_ONE / 2);

    OK(mf_entity_snapshot(world, orc, 1, MF_ENCODING_JSON, bytes, sizeof bytes, &length));
    OK(mf_save_info(bytes, length, info));
    IS(info->format, 1);
    IS(mf_entity_snapshot(world, orc, 99, 0, bytes, sizeof bytes, &length), MF_ERROR_ARGUMENT);

    OK(mf_entity_snapshot_attributes(world, orc, MF_ENCODING_BINARY, bytes, sizeof bytes, &length));
    OK(mf_world_queue_restore(world, SIZED(MfRestore, .entity = imp, .bytes = bytes, .length = length), NULL));
    memset(bytes, 0, length);
    IS(value_of(imp, "owner.health"), MF_NUMBER(100));
    OK(mf_world_flush(world));
    IS(value_of(imp, "owner.health"), MF_NUMBER(89));
}

static void checkpoints(void) {
    MfCheckpoint *checkpoint;
    OK(mf_checkpoint_create(world, &checkpoint));
    begin_a_fight();
    OK(mf_checkpoint_update(world, checkpoint));
    uint64_t taken = hash_of(world);
    OK(mf_world_record_events(world, MF_EVENT_DAMAGED));
    OK(mf_world_advance(world, MF_SECONDS(9), NULL));
    IS(events_left(), 3);
    OK(mf_world_rollback(world, checkpoint));
    HOLDS(hash_of(world) == taken && events_left() == 2);
    IS(value_of(orc, "owner.health"), MF_NUMBER(89));
    OK(mf_checkpoint_destroy(checkpoint));
}

static MfNumber read_rage(void *rage, const MfCall *call, const MfNumber *arguments, size_t count) {
    MfNumber value;
    (void)arguments, (void)count;
    OK(mf_call_attribute(call, orc, *(MfId *)rage, &value));
    return value;
}

static void new_rules(void) {
    PERFORM(APPLY, .subject = ID(EFFECT, "poison"), .target = orc);
    MfId rage;
    OK(mf_world_define_function(world, "doubled", read_rage, &rage));
    MfRules *patched;
    OK(mf_rules_parse("host.functions.doubled = 1\n"
                      "templates = { mage = {}, orc = {} }\n"
                      "attributes = { rage = { default = 8 }, health = {}, mana = {}, speed = {} }",
                      &patched));
    OK(mf_rules_find(patched, MF_KIND_ATTRIBUTE, "rage", &rage));
    FAILS(mf_world_reload_rules(world, patched, MF_MISFIT_REFUSE), MF_ERROR_SAVE, "`poison`");
    OK(mf_world_reload_rules(world, patched, MF_MISFIT_DROP));
    OK(mf_rules_destroy(patched));
    char dropped[512];
    OK(mf_world_dropped(world, dropped, sizeof dropped, &length));
    HOLDS(strstr(dropped, "`poison`"));
    IS(value_of(orc, "doubled(0)"), MF_NUMBER(8));

    /* The IDs of the old rules keep their meaning, or have none. */
    PERFORM(SET, .subject = ID(ATTRIBUTE, "speed"), .target = orc, .amount = MF_NUMBER(3));
    IS(value_of(orc, "owner.speed"), MF_NUMBER(3));
    MfAction gone = {.size = sizeof gone, .verb = MF_DO_APPLY, .subject = ID(EFFECT, "poison"), .target = orc};
    IS(mf_world_perform(world, &gone, NULL), MF_REFUSED_UNKNOWN_ID);
}

static void a_load_says_what_it_clipped(void) {
    static uint8_t saved[1 << 14];
    MfRules *lower;
    MfWorld *later;
    OK(mf_world_save(world, MF_ENCODING_BINARY, saved, sizeof saved, &length));
    OK(mf_rules_parse("attributes.health = { default = 100, max = 80 }\ntemplates.orc = {}", &lower));
    OK(mf_world_create(lower, 1, &later));
    OK(mf_world_load(later, saved, length, MF_MISFIT_DROP));
    IS(mf_world_dropped(later, NULL, 0, &length), MF_ERROR_SHORT_BUFFER);
    char *lines = malloc(length);
    OK(mf_world_dropped(later, lines, length, &length));
    HOLDS(strstr(strrchr(lines, '\n'), "health"));
    free(lines);
    OK(mf_world_destroy(later));
    OK(mf_rules_destroy(lower));
}

int main(void) {
    void (*const tests[])(void) = {a_world_in_both_encodings, snapshots, checkpoints, new_rules,
                                   a_load_says_what_it_clipped, NULL};
    return run(tests);
}
