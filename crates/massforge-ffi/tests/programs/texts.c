// Tooltips and `meta` are read as text, and actions compiled from it.

#include "check.h"

static void tooltips_and_meta(void) {
    const MfId blink = ID(ABILITY, "blink");
    char text[64];
    size_t length;
    PERFORM(APPLY, .subject = ID(EFFECT, "poison"), .target = orc);
    OK(mf_world_tooltip(world, blink, mage, orc, text, sizeof text, &length));
    IS(strcmp(text, "Jumps 10 metres, past 7."), 0);
    OK(mf_world_tooltip(world, ID(TEMPLATE, "orc"), NOBODY, NOBODY, text, sizeof text, &length));
    IS(length, 1);
    FAILS(mf_world_tooltip(world, ID(TAG, "low"), mage, orc, text, sizeof text, &length),
          MF_ERROR_ARGUMENT, "a tag");
    OK(mf_world_despawn(world, orc));
    IS(mf_world_tooltip(world, blink, mage, orc, text, sizeof text, &length), MF_REFUSED_STALE);

    const char *const keys[] = {"title", "slots", "icon", NULL};
    const char *const values[] = {"\"Blink\"", "[1,2]", "",
                                  "{\"title\":\"\\\"Blink\\\"\",\"slots\":[1,2]}"};
    for (size_t i = 0; i < 4; i++) {
        OK(mf_rules_meta(rules, blink, keys[i], text, sizeof text, &length));
        IS(strcmp(text, values[i]), 0);
    }
}

static void actions_from_text(void) {
    MfCompiledAction *smite;
    const char *text = "{ damage = 'source.speed', kind = 'fire', when = 'target.health > 60' }";
    OK(mf_action_compile(world, text, &smite));
    for (int i = 0; i < 3; i++) PERFORM(COMPILED, .compiled = smite, .target = orc, .source = mage);
    IS(value_of(orc, "owner.health"), MF_NUMBER(60));
    IS(mf_world_perform(world, DO(HEAL, .compiled = smite, .target = orc), NULL),
       MF_REFUSED_BAD_OPTION);
    FAILS(mf_world_perform(world, DO(COMPILED, .target = orc), NULL), MF_ERROR_NULL, "compiled");

    OK(mf_world_queue(world, DO(COMPILED, .compiled = smite, .target = mage, .source = orc), NULL));
    OK(mf_action_destroy(smite));
    OK(mf_world_flush(world));
    IS(value_of(mage, "owner.health"), MF_NUMBER(80));

    FAILS(mf_action_compile(world, "{ apply = 'posion' }", &smite), MF_ERROR_RULES, "`poison`");
    FAILS(mf_action_compile(world, "{ damge = 1 }", &smite), MF_ERROR_RULES, "`damage`");
    FAILS(mf_action_compile(world, "{ damage = 1 }\nheal = 1", &smite), MF_ERROR_RULES, "one value");
    HOLDS(smite == NULL);
}

int main(void) {
    void (*const tests[])(void) = {tooltips_and_meta, actions_from_text, NULL};
    return run(tests);
}
