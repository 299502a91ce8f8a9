// New rules keep the meaning of IDs, and a load says what did not fit them.

#include "check.h"

static size_t length;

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
    void (*const tests[])(void) = {new_rules, a_load_says_what_it_clipped, NULL};
    return run(tests);
}
