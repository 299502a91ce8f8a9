// massforge: deterministic attributes, effects, abilities and saves. The guide is docs/c.md.
//
// Generated; do not edit. To update it: MASSFORGE_BLESS=1 cargo test -p massforge-ffi header
//
// - A call that can fail returns an MfStatus, and mf_last_error() then says why.
// - A pointer must be null, or valid for its type and count until the call returns. Null is an error
//   unless the call allows it or the count is 0. Strings are UTF-8. The library keeps only callbacks
//   and their `user` pointers.
// - A struct that begins with `size` can grow. Zero it and set `size` to its sizeof, for an output
//   too. Arrays of structs that can grow are passed with their element size.
// - A list goes into your buffer. `count` or `length` takes its full size even if `capacity` is less,
//   which is MF_ERROR_SHORT_BUFFER; so null and 0 ask for the size.
// - A callback runs on the thread that called the world, and must return: no exception, no longjmp.
//   It reaches its world through its MfCall; a direct call may fail with MF_ERROR_IN_USE.

#ifndef MASSFORGE_H
#define MASSFORGE_H

#include <stddef.h>
#include <stdint.h>

#define MF_ONE INT64_C(1000000)
#define MF_NUMBER(whole) (MF_ONE * (whole))

#define MF_FLICKS_PER_SECOND INT64_C(705600000)
#define MF_SECONDS(whole) (MF_FLICKS_PER_SECOND * (whole))
#define MF_MILLISECONDS(whole) (MF_FLICKS_PER_SECOND / 1000 * (whole))
// Exact for 24, 25, 30, 50, 60, 90, 120 and 144.
#define MF_FRAME(per_second) (MF_FLICKS_PER_SECOND / (per_second))

#define MF_KIND_OF(id) ((id) >> MF_KIND_SHIFT)

// For handles of any one type. Both evaluate their arguments twice.
#define MF_SAME(a, b) ((a).low == (b).low && (a).high == (b).high)
#define MF_IS_NULL(handle) (((handle).low | (handle).high) == 0)

#define MF_ALL_EVENTS UINT64_MAX

// Initialises an MfList with a whole array.
#define MF_LIST(array) {(array), sizeof(array) / sizeof *(array), sizeof *(array), 0}

// The handle is missing, has ended, or belongs to another world.
#define MF_REFUSED_STALE 1

// The entity is dead.
#define MF_REFUSED_DEAD 2

// A required tag is missing, a blocking tag is present, or `usable_when` is false.
#define MF_REFUSED_BLOCKED 3

// The entity is immune to one of the effect's labels.
#define MF_REFUSED_IMMUNE 4

// The effect is at its stack limit and denies more.
#define MF_REFUSED_STACK_LIMIT 5

// The entity would have more lasting instances than `effect_slots`.
#define MF_REFUSED_NO_SLOT 6

// The caster does not have the ability.
#define MF_REFUSED_NOT_GRANTED 7

// The caster is casting or channelling.
#define MF_REFUSED_BUSY 8

// The ability cannot be used on that target.
#define MF_REFUSED_BAD_TARGET 9

// The ability is on cooldown.
#define MF_REFUSED_COOLDOWN 10

// One of the ability's groups is on cooldown.
#define MF_REFUSED_GROUP_COOLDOWN 11

// The ability has no charge left.
#define MF_REFUSED_NO_CHARGES 12

// The caster cannot pay the cost.
#define MF_REFUSED_COST 13

// A required effect would have been refused.
#define MF_REFUSED_ROLLED_BACK 14

// The request's queue is at `queue_capacity`.
#define MF_REFUSED_QUEUE_FULL 15

// The snapshot's schema is newer than the rules.
#define MF_REFUSED_SCHEMA 16

// The destination regenerates other attributes, or at other intervals.
#define MF_REFUSED_REGEN_MISMATCH 17

// The destination has effects or a cast that the snapshot's format cannot describe.
#define MF_REFUSED_ACTIVE_STATE 18

// A saved effect or cast no longer fits its definition.
#define MF_REFUSED_DEFINITION_CHANGED 19

// The saved cast's target was not resolved.
#define MF_REFUSED_UNRESOLVED_TARGET 20

// The listener's call is past `chain_depth` or `chain_actions`.
#define MF_REFUSED_CHAIN_CUT 21

// An ID or a formula belongs to other rules.
#define MF_REFUSED_UNKNOWN_ID 22

// The effect or ability has no input of that name.
#define MF_REFUSED_UNKNOWN_INPUT 23

// The action was given an option that its kind does not take.
#define MF_REFUSED_BAD_OPTION 24

// The attribute is derived, or the rules have no lethal attribute to damage or heal.
#define MF_REFUSED_NOT_WRITABLE 25

// Another entity has that host key.
#define MF_REFUSED_KEY_TAKEN 26

// The world would hold more entities than its limit.
#define MF_REFUSED_ENTITY_LIMIT 27

// A hook cancelled it.
#define MF_REFUSED_NEGATED 28

// The application is weaker than the instance that it would reapply or replace.
#define MF_REFUSED_WEAKER 29

// There is not enough memory for it.
#define MF_REFUSED_OUT_OF_MEMORY 30

// Millions of recorded events wait to be drained, and none may be dropped.
#define MF_REFUSED_UNDRAINED 31

// Over a million payloads are on their way already.
#define MF_REFUSED_PAYLOAD_LIMIT 32

// A lasting instance began.
#define MF_EVENT_APPLIED (UINT64_C(1) << 0)

// A lasting instance was applied again.
#define MF_EVENT_REAPPLIED (UINT64_C(1) << 1)

// An instance lost stacks, but not its last.
#define MF_EVENT_STACKS_DROPPED (UINT64_C(1) << 2)

// An instance pulsed.
#define MF_EVENT_PULSE (UINT64_C(1) << 3)

// An instance ran out.
#define MF_EVENT_EXPIRED (UINT64_C(1) << 4)

// An instance ended before its time.
#define MF_EVENT_REMOVED (UINT64_C(1) << 5)

// An action, a use or a restore was refused.
#define MF_EVENT_REFUSED (UINT64_C(1) << 6)

// An entity was hit.
#define MF_EVENT_DAMAGED (UINT64_C(1) << 7)

// An entity was healed.
#define MF_EVENT_HEALED (UINT64_C(1) << 8)

// An entity died.
#define MF_EVENT_DIED (UINT64_C(1) << 9)

// A dead entity was revived.
#define MF_EVENT_REVIVED (UINT64_C(1) << 10)

// A use of an ability began.
#define MF_EVENT_ACTIVATED (UINT64_C(1) << 11)

// An ability took effect.
#define MF_EVENT_EXECUTED (UINT64_C(1) << 12)

// A channel pulsed.
#define MF_EVENT_CHANNEL_PULSE (UINT64_C(1) << 13)

// A use of an ability ran to its end.
#define MF_EVENT_COMPLETED (UINT64_C(1) << 14)

// A cast or channel was cut short.
#define MF_EVENT_CANCELLED (UINT64_C(1) << 15)

// A snapshot was restored onto an entity.
#define MF_EVENT_RESTORED (UINT64_C(1) << 16)

// The rules asked for a visual or a sound.
#define MF_EVENT_CUE (UINT64_C(1) << 17)

// Something happened that the rules cannot have meant.
#define MF_EVENT_WARNING (UINT64_C(1) << 18)

// An entity was spawned.
#define MF_EVENT_SPAWNED (UINT64_C(1) << 19)

// An entity was despawned.
#define MF_EVENT_DESPAWNED (UINT64_C(1) << 20)

// A custom event was raised on an entity.
#define MF_EVENT_RAISED (UINT64_C(1) << 21)

// An attribute crossed a threshold.
#define MF_EVENT_CROSSED (UINT64_C(1) << 22)

// A queued request reached its final status.
#define MF_EVENT_REQUEST_DONE (UINT64_C(1) << 23)

// A current value changed, other than by regeneration. It is raised only while asked for.
#define MF_EVENT_ATTRIBUTE_CHANGED (UINT64_C(1) << 24)

// A tag's count changed. It is raised only while asked for.
#define MF_EVENT_TAG_CHANGED (UINT64_C(1) << 25)

// An effect was launched as a payload.
#define MF_EVENT_LAUNCHED (UINT64_C(1) << 26)

// A payload reached a target.
#define MF_EVENT_DELIVERED (UINT64_C(1) << 27)

// A payload that the host had not released reached the end of its `lifetime`.
#define MF_EVENT_LAPSED (UINT64_C(1) << 28)

// An `interrupt` action or an `interrupted_by` tag ended it.
#define MF_CANCELLED_INTERRUPTED 1

// The caster died.
#define MF_CANCELLED_CASTER_DIED 2

// The caster was despawned.
#define MF_CANCELLED_CASTER_DESPAWNED 3

// The target died.
#define MF_CANCELLED_TARGET_DIED 4

// The target was despawned.
#define MF_CANCELLED_TARGET_DESPAWNED 5

// The cost could not be paid at the commit.
#define MF_CANCELLED_COST 6

// A required effect would have been refused at the commit.
#define MF_CANCELLED_ROLLED_BACK 7

// The host cancelled it.
#define MF_CANCELLED_WITHDRAWN 8

// A restore replaced it.
#define MF_CANCELLED_RESTORED 9

// A hook on its target cancelled it.
#define MF_CANCELLED_NEGATED 10

// Its `recheck` failed.
#define MF_CANCELLED_BLOCKED 11

// A `remove` action or the host removed it.
#define MF_REMOVED_REMOVED 1

// It was dispelled.
#define MF_REMOVED_DISPELLED 2

// Its shield was used up.
#define MF_REMOVED_SHIELD_SPENT 3

// A new instance took its place.
#define MF_REMOVED_REPLACED 4

// The cast or channel that held it ended.
#define MF_REMOVED_CAST_ENDED 5

// Its owner died.
#define MF_REMOVED_DIED 6

// Its owner was despawned.
#define MF_REMOVED_DESPAWNED 7

// Its parent instance or its source ended, or its owner left the aura.
#define MF_REMOVED_UNLINKED 8

// A formula divided by zero, which gave 0.
#define MF_WARNING_DIVISION_BY_ZERO 1

// A chain of consequences was cut at `chain_depth`.
#define MF_WARNING_CHAIN_DEPTH 2

// A chain of consequences was cut at `chain_actions`.
#define MF_WARNING_CHAIN_ACTIONS 3

// Thresholds kept undoing each other through their tags, and were left as they stood.
#define MF_WARNING_UNSTABLE_THRESHOLDS 4

// The rules use a function, action or area that the host has not supplied.
#define MF_WARNING_HOST_MISSING 5

// A result was out of range, and gave the nearest number.
#define MF_WARNING_OVERFLOW 6

// A function was given a number outside its domain, and gave 0.
#define MF_WARNING_DOMAIN 7

// The time, banked time, dilation, pause and hold, and the fractions of entities' clocks.
#define MF_HASH_CLOCK 0

// The generator.
#define MF_HASH_RANDOM 1

// Which entities exist, their templates, deaths, source IDs and summons, and the free list.
#define MF_HASH_ENTITIES 2

// Base values, regeneration remainders and held thresholds.
#define MF_HASH_ATTRIBUTES 3

// Tag counts.
#define MF_HASH_TAGS 4

// The instances of lasting effects, their links, and payloads.
#define MF_HASH_EFFECTS 5

// Grants, cooldowns and charges.
#define MF_HASH_ABILITIES 6

// Casts and channels.
#define MF_HASH_CASTS 7

// Pending requests, death handling included.
#define MF_HASH_REQUESTS 8


// Where in an ID its kind is.
#define MF_KIND_SHIFT 26

// The room that any packet of a client fits in.
#define MF_CLIENT_PACKET_SIZE 1200

// The version of this header: the major number in the high 16 bits, and the minor in the low.
#define MF_ABI_VERSION ((1 << 16) | 1)

// One run of a callback, and its only way into the world. It is valid on the callback's thread,
// until the callback returns.
typedef struct MfCall MfCall;

// An exact copy of a world's state in memory, handles included.
typedef struct MfCheckpoint MfCheckpoint;

// An action that was compiled from text. It never changes, so threads can share it.
typedef struct MfCompiledAction MfCompiledAction;

// Rules files that have been parsed, and can be changed and checked before they are compiled.
typedef struct MfDocument MfDocument;

// A formula that was compiled from text. It never changes, so threads can share it.
typedef struct MfFormula MfFormula;

// Compiled rules. They never change, so any number of worlds and threads can share them.
typedef struct MfRules MfRules;

// Sends one world's changes to its clients, and carries out their requests, as bytes for any transport.
typedef struct MfServer MfServer;

// All the mutable state of one game.
//
// Any thread may use it. Calls that take it as `const` may run together; a call that would overlap
// any other fails with `MF_ERROR_IN_USE`.
typedef struct MfWorld MfWorld;

// How a call ended: `MF_OK`, a negative `MF_ERROR_*`, or a positive `MF_REFUSED_*` where the game
// said no. Later releases may add to both.
typedef int32_t MfStatus;

// What an action does: an `MF_DO_*`.
typedef uint32_t MfVerb;

// A definition or a name in some rules, resolved once with `mf_rules_find`. Zero is none.
//
// It stands for the name, so it stays good when the rules are reloaded. It must not be saved.
typedef uint32_t MfId;

// An entity. All zero is nobody. Once it is despawned, and in any other world, the handle is stale.
//
// Two handles are the same if both halves are. No handle may be saved.
typedef struct MfEntity {
    uint64_t low;
    uint64_t high;
} MfEntity;

// A fixed-point number, in millionths. `MF_NUMBER(25)` makes one.
typedef int64_t MfNumber;

// Zero is false, and anything else is true. The library writes 0 or 1.
typedef uint32_t MfBool;

// An input or an attribute, and a number for it. It will never grow.
typedef struct MfValue {
    // The input or attribute.
    MfId id;
    // Zero.
    uint32_t reserved;
    // Its number.
    MfNumber value;
} MfValue;

// The host's own name for an item, which is saved and hashed with the instances that it gave. Zero is none.
typedef uint64_t MfItemKey;

// A place in the host's space, which the engine only carries. It will never grow.
typedef struct MfPoint {
    // The first coordinate.
    MfNumber x;
    // The second.
    MfNumber y;
    // The third, or zero in a flat game.
    MfNumber z;
} MfPoint;

// Something to do to an entity. A field that the verb does not take must be zero, or the action
// gets `MF_REFUSED_BAD_OPTION`.
typedef struct MfAction {
    uint32_t size;
    MfVerb verb;
    MfId subject;
    // If set, the action is done to each member of this area, and `target` is only shown to the callback.
    MfId area;
    MfEntity target;
    // Who is credited, if anybody.
    MfEntity source;
    MfNumber amount;
    // Zero is the verb's default, which for a removal or a dispel is all.
    uint32_t count;
    // Touches only the instances that `source` applied.
    MfBool only_from_source;
    const MfId *labels;
    size_t label_count;
    const MfValue *inputs;
    size_t input_count;
    // For `MF_DO_COMPILED`. A queued action keeps a copy.
    const MfCompiledAction *compiled;
    // Marks an application as an item's, so that it stacks only with that item's instances.
    MfItemKey item;
    // The seconds until a payload lands, in a world with `mf_world_set_auto_landing`.
    MfNumber flight;
    // The seconds for which a payload can be delivered. Zero is 60.
    MfNumber lifetime;
    // Where it happens, if `has_place` is set. Callbacks see it, also from the effects that it leads to.
    MfPoint place;
    MfBool has_place;
    uint32_t reserved;
    // Numbers for the area callback, such as a radius, by the IDs of inputs. It needs `area`.
    const MfValue *shape;
    size_t shape_count;
    const struct MfAction *parts;
    size_t part_count;
} MfAction;

// One instance of a lasting effect. All zero is none.
typedef struct MfInstance {
    uint64_t low;
    uint64_t high;
} MfInstance;

// An effect that has been launched, for the host to deliver. All zero is none.
typedef struct MfPayload {
    uint64_t low;
    uint64_t high;
} MfPayload;

// What an accepted action did.
typedef struct MfOutcome {
    uint32_t size;
    uint32_t reserved;
    // What the attribute lost to damage or gained by healing, or the change that a write made.
    MfNumber amount;
    // The lasting instance that an application made or reapplied.
    MfInstance instance;
    // The payload that a launch made.
    MfPayload payload;
} MfOutcome;

// A time or a span, in flicks. `MF_SECONDS(3)`, `MF_MILLISECONDS(250)` and `MF_FRAME(60)` make one.
typedef int64_t MfTime;

// Time that is running out, as its own clock counts it. It will never grow.
typedef struct MfCountdown {
    // Zero once it is over.
    MfTime remaining;
    // The full length, as it was last evaluated.
    MfTime total;
} MfCountdown;

// A run of items in a list. It will never grow.
typedef struct MfRange {
    // The index of the first.
    uint32_t start;
    // How many there are.
    uint32_t count;
} MfRange;

// All that a button shows of an ability.
typedef struct MfButton {
    // The ability.
    MfId ability;
    // It cannot be used without a target, and was given none. What depends on one was not asked.
    MfBool needs_target;
    // The charges that are ready.
    uint32_t charges;
    // Zero if the ability does not use charges.
    uint32_t max_charges;
    // Its own cooldown, a group's, or with no charge left the next one: whichever ends last.
    MfCountdown wait;
    // The same in game time.
    MfTime ready_in;
    // The return of the next charge, which runs while others are left too.
    MfCountdown recharge;
    // Where its price is in the list of costs.
    MfRange costs;
    // Where all that blocks it is in the list of blockers, in the order in which a use is refused.
    MfRange blockers;
} MfButton;

// One part of an ability's price, as a use would pay it now.
typedef struct MfCost {
    // What it is paid in.
    MfId attribute;
    uint32_t reserved;
    // How much it takes.
    MfNumber amount;
    // How much the caster can pay.
    MfNumber available;
} MfCost;

// What keeps an ability from being used: an `MF_BLOCKER_*`. Later releases may add to them.
typedef uint32_t MfBlockerKind;

// One thing that keeps an ability from being used now. It will never grow.
typedef struct MfBlocker {
    // What it is.
    MfBlockerKind kind;
    // The ability, tag, group or attribute that it is about, if any.
    MfId subject;
} MfBlocker;

// One entity's use of an ability.
typedef struct MfUse {
    uint32_t size;
    MfId ability;
    MfEntity caster;
    // Nobody, if the ability takes no target.
    MfEntity target;
    const MfValue *inputs;
    size_t input_count;
    // The place that it is aimed at, if `has_place` is set. Its cast and channel keep it.
    MfPoint place;
    MfBool has_place;
    uint32_t reserved;
} MfUse;

// A stable identity, such as a player's, that effects remember their source by. Zero is none.
typedef uint64_t MfSourceId;

// One instance of a lasting effect.
typedef struct MfEffectStatus {
    // The effect.
    MfId effect;
    // The stacks that it has.
    uint32_t stacks;
    // The instance.
    MfInstance instance;
    // Both parts are `MF_NEVER` if it is infinite.
    MfCountdown duration;
    // The time to its next pulse, or `MF_NEVER`.
    MfTime next_pulse;
    // Who applied it last. The handle may be stale.
    MfEntity source;
    // The stable identity of its source.
    MfSourceId source_id;
    // What its shield can still absorb.
    MfNumber shield;
    // Whether a `suspended_by` tag has switched it off.
    MfBool suspended;
    uint32_t reserved;
    // The instance that it ends with, if it is linked to one.
    MfInstance parent;
    // The entity that has `parent`.
    MfEntity parent_owner;
    // The time until its next stack drops. Both parts are `MF_NEVER` if it is infinite.
    MfCountdown next_drop;
    // The key of the item that gave it.
    MfItemKey item;
    // Where it was applied, if `has_place` is set.
    MfPoint place;
    // Whether its effect has `keeps_place`, and it was given one.
    MfBool has_place;
    uint32_t reserved_2;
    // In a buff bar, where its labels are in the bar's list of them.
    MfRange labels;
    // In a buff bar, where its inputs are in the bar's list of them.
    MfRange inputs;
} MfEffectStatus;

// The time, and the roles as the formula or action that called the host has them.
typedef struct MfContext {
    uint32_t size;
    uint32_t reserved;
    // The game time.
    MfTime time;
    // The entity that has the effect, or the caster.
    MfEntity owner;
    // Whoever applied the effect, or the caster.
    MfEntity source;
    // The effect's owner, or the ability's target.
    MfEntity target;
    // In a trigger, the second party to its event.
    MfEntity other;
    // The place that the host gave the action, use or delivery behind it, if `has_place` is set.
    MfPoint place;
    // Whether there is such a place.
    MfBool has_place;
    uint32_t reserved_2;
} MfContext;

// The host's own name for an entity, which is saved with the world. Zero is none.
typedef uint64_t MfKey;

// The facts about an entity that exists.
typedef struct MfEntityInfo {
    uint32_t size;
    // Whether it lives.
    MfBool alive;
    // What it was spawned from.
    MfId template_id;
    uint32_t reserved;
    // The host's key for it.
    MfKey key;
    // Its stable identity.
    MfSourceId source_id;
    // Who summoned it, for as long as both exist.
    MfEntity summoner;
} MfEntityInfo;

// Lists an area with `mf_call_add_members` or `mf_call_add_keys`. The order must be the same on
// every machine for the world to be.
typedef void (*MfAreaCallback)(void *user, MfCall *call, MfId area);

// Says whether the host still has an entity.
typedef MfBool (*MfProbeCallback)(void *user, MfEntity entity, MfKey key);

// Gives the value of a formula function. Queries call it too, so it must have no side effect.
typedef MfNumber (*MfFunctionCallback)(void *user,
                                       const MfCall *call,
                                       const MfNumber *arguments,
                                       size_t count);

// Carries out a host action, with `mf_call_perform` if it changes the world.
typedef void (*MfActionCallback)(void *user,
                                 MfCall *call,
                                 const MfValue *inputs,
                                 size_t count);

// What a call did with its time.
typedef struct MfProgress {
    uint32_t size;
    // The call stopped early at `advance_budget`. The next one resumes there.
    MfBool out_of_budget;
    // How far the clock moved.
    MfTime elapsed;
    // Scaled time that the next call will spend.
    MfTime banked;
} MfProgress;

// The clock and its controls.
typedef struct MfClock {
    uint32_t size;
    // Whether time is dropped.
    MfBool paused;
    // Whether time is banked.
    MfBool held;
    uint32_t reserved;
    // The game time since the world began.
    MfTime now;
    // What every delta is scaled by.
    MfNumber dilation;
    // A span before whose end nothing falls due, or `MF_NEVER` if nothing ever will.
    // It may end before the next deadline, so it must not steer gameplay.
    MfTime idle_for;
} MfClock;

// Counters for diagnosis. Those named `last_tick` total the last call that moved time.
typedef struct MfStatistics {
    uint32_t size;
    uint32_t reserved;
    // Entities, alive or dead.
    uint64_t entities;
    // Instances of lasting effects.
    uint64_t active_effects;
    // Entries in their deadline heap, stale ones included.
    uint64_t heap_entries;
    // Their schedule records.
    uint64_t scheduled_effects;
    // Instances whose deadlines were processed.
    uint64_t due_last_tick;
    // Instances whose owners the liveness probe was asked about.
    uint64_t validity_checks_last_tick;
    // Entries that fell due and were found stale.
    uint64_t stale_entries_last_tick;
    // Requests in all the queues.
    uint64_t pending_requests;
    // Events that were lost to an `event_capacity` that the rules set.
    uint64_t dropped_events;
    // The most entities that may exist at once under these rules.
    uint64_t entity_limit;
} MfStatistics;

// How a save or a snapshot is written: an `MF_ENCODING_*`. Reading takes either.
typedef uint32_t MfEncoding;

// Takes bytes, which are valid until it returns, and says whether it could. It cannot call the world.
typedef MfBool (*MfWriter)(void *user, const uint8_t *bytes, size_t length);

// One use of an ability, from its activation to its end. All zero is none.
typedef struct MfLifecycle {
    uint64_t low;
    uint64_t high;
} MfLifecycle;

// A queued request. All zero is none.
typedef struct MfTicket {
    uint64_t low;
    uint64_t high;
} MfTicket;

// What a command gave. A field that its call does not give is zero.
typedef struct MfReply {
    uint32_t size;
    // A call that moves time stopped early at `advance_budget`.
    MfBool out_of_budget;
    // How far the clock moved.
    MfTime elapsed;
    // Scaled time that the next call will spend.
    MfTime banked;
    // The entity that a spawn made.
    MfEntity entity;
    // The use that began.
    MfLifecycle lifecycle;
    // The request that was queued.
    MfTicket ticket;
    // What an action took, gave or changed.
    MfNumber amount;
    // The lasting instance that an application made or reapplied.
    MfInstance instance;
    // The payload that a launch made.
    MfPayload payload;
} MfReply;

// One rules file in memory, or one attachment of a save. It will never grow.
typedef struct MfSource {
    // Its path, with `/`. An include is relative to the file that names it.
    const char *name;
    // Its contents, which need no NUL.
    const uint8_t *bytes;
    size_t length;
} MfSource;

// A template, and what a new entity has differently.
typedef struct MfSpawn {
    uint32_t size;
    MfId template_id;
    MfKey key;
    MfSourceId source_id;
    // Base values to start with.
    const MfValue *attributes;
    size_t attribute_count;
} MfSpawn;

// A tag and its count, apart from its children's. It will never grow.
typedef struct MfTagCount {
    // The tag.
    MfId tag;
    // How many times it is held.
    uint32_t count;
} MfTagCount;

// One `MF_EVENT_*`, or several joined with `|`. Later releases may add kinds.
typedef uint64_t MfEventKinds;

// An `MF_REFUSED_*`, `MF_CANCELLED_*`, `MF_REMOVED_*` or `MF_WARNING_*`. Later releases may add to each.
typedef int32_t MfReason;

// Something that happened. A field that its kind does not use is zero.
typedef struct MfEvent {
    // What happened: one `MF_EVENT_*`.
    MfEventKinds kind;
    // The game time at which it was raised.
    MfTime time;
    // Its place in the world's order, from 1.
    uint64_t id;
    // The `id` of the event that led to it.
    uint64_t cause;
    // Whom it is about: the owner, victim or caster.
    MfEntity entity;
    // The second party: the source, attacker, healer, killer, ability target or summoner.
    MfEntity other;
    // The effect or ability whose actions brought it about.
    MfId origin;
    // The effect, ability, kind of damage, cue, custom event, attribute, tag or template that it is about.
    MfId subject;
    // Why, for `REFUSED`, `CANCELLED`, `REMOVED`, `WARNING` and `REJECTED`.
    MfReason reason;
    // The stacks now, for `APPLIED`, `REAPPLIED` and `STACKS_DROPPED`; which pulse, for `PULSE` and
    // `CHANNEL_PULSE`; how many inputs, for `CUE` and `LAUNCHED`; how many labels, for `DAMAGED` and `HEALED`;
    // 1 on the way in and 0 on the way out, for `CROSSED`.
    uint32_t count;
    // What the attribute lost or gained, for `DAMAGED` and `HEALED`; the level, for `CROSSED`.
    MfNumber amount;
    // What shields took, for `DAMAGED`.
    MfNumber absorbed;
    // The overkill or the overheal, for `DAMAGED` and `HEALED`.
    MfNumber excess;
    // The old value or count, for `ATTRIBUTE_CHANGED` and `TAG_CHANGED`.
    MfNumber before;
    // The new one.
    MfNumber after;
    // The key that the entity had, for `DESPAWNED`.
    MfKey key;
    // For the events of a lasting effect.
    MfInstance instance;
    // For the events of a use.
    MfLifecycle lifecycle;
    // For `REQUEST_DONE`.
    MfTicket ticket;
    // The key of `entity`, even if that has been despawned since.
    MfKey entity_key;
    // The same for `other`.
    MfKey other_key;
    // For `LAUNCHED`, `DELIVERED` and `LAPSED`.
    MfPayload payload;
    // On a replica, the request that `CONFIRMED` or `REJECTED` answers.
    uint64_t request;
    // On a replica, whether the client's own request raised it, before the server had that.
    MfBool predicted;
    uint32_t reserved;
} MfEvent;

// One entity's standing with one ability.
typedef struct MfAbilityStatus {
    uint32_t size;
    // Whether the entity has the ability.
    MfBool granted;
    // The charges that are ready.
    uint32_t charges;
    // Zero if the ability does not use charges.
    uint32_t max_charges;
    // The ability's own cooldown.
    MfCountdown cooldown;
    // The return of the next charge.
    MfCountdown recharge;
    // The time until its cooldown, groups and charges all allow a use.
    MfTime ready_in;
} MfAbilityStatus;

// The part of a use that is running: an `MF_PHASE_*`.
typedef uint32_t MfPhase;

// A cast or channel in progress.
typedef struct MfCastStatus {
    uint32_t size;
    // The part that is running.
    MfPhase phase;
    // The ability.
    MfId ability;
    // Whether the cost, cooldown and charge have been taken.
    MfBool committed;
    // The use.
    MfLifecycle lifecycle;
    // Who uses it.
    MfEntity caster;
    // Whom it is aimed at.
    MfEntity target;
    // The time of the present phase.
    MfCountdown progress;
    // The channel's pulses so far.
    uint32_t pulses_done;
    // The channel's pulses in all.
    uint32_t pulses;
    // The place that it is aimed at, if `has_place` is set.
    MfPoint place;
    // Whether it was given a place.
    MfBool has_place;
    uint32_t reserved;
} MfCastStatus;

// An attribute of an entity, as something with these labels reads it.
typedef struct MfExplain {
    uint32_t size;
    MfId attribute;
    MfEntity entity;
    // With none, the modifiers that ask for labels are left out, as they are from the current value.
    const MfId *labels;
    size_t label_count;
} MfExplain;

// An attribute's way from its base to its current value.
typedef struct MfExplanation {
    uint32_t size;
    // Whether it has a lower bound.
    MfBool has_min;
    // Whether it has an upper bound.
    MfBool has_max;
    uint32_t reserved;
    // The value before modifiers.
    MfNumber base;
    // The value after modifiers and before the bounds.
    MfNumber unclamped;
    // The lower bound, or the least number.
    MfNumber min;
    // The upper bound, or the greatest number.
    MfNumber max;
    // The value that counts.
    MfNumber current;
} MfExplanation;

// How a modifier shapes a value: an `MF_OPERATION_*`.
typedef uint32_t MfOperation;

// One modifier's part in a value.
typedef struct MfModifierShare {
    // The effect behind it.
    MfId effect;
    // What it does.
    MfOperation operation;
    // That effect's instance.
    MfInstance instance;
    // By how much.
    MfNumber amount;
    // It lost to a stronger one with the same `strongest_of`, and does not count.
    MfBool beaten;
    // An override has replaced it, and it does not count.
    MfBool overridden;
} MfModifierShare;

// Gives JSON about an entity, or null if it knows nothing of it. The library copies the string before it
// calls or returns to the host again. The callback may query the world, since it runs under a query.
typedef const char *(*MfInspector)(void *user, MfEntity entity);

// Hears an event, and may query and change the world through `world`. That pointer is not the one that
// the host made, which is in use. It and `event` are valid until the callback returns.
typedef void (*MfListener)(void *user, MfWorld *world, const MfEvent *event);

// Sees an event of one use. It cannot call the world.
typedef void (*MfObserver)(void *user, const MfEvent *event);

// Is told, once, that the library has finished with `user`. It cannot call the world.
typedef void (*MfRelease)(void *user);

// A payload that is on its way.
typedef struct MfPayloadStatus {
    uint32_t size;
    // The effect that it applies.
    MfId effect;
    // The stacks that it applies.
    uint32_t stacks;
    // Whether it lands by itself at its end. Otherwise it lapses.
    MfBool lands;
    // The game time until then.
    MfTime remaining;
    // Who launched it. The handle may be stale.
    MfEntity source;
    // That entity's stable identity.
    MfSourceId source_id;
    // Whom it was aimed at. The handle may be stale.
    MfEntity target;
    // The place of the use or delivery that launched it, if `has_place` is set.
    MfPoint place;
    // Whether that had a place.
    MfBool has_place;
    uint32_t reserved;
} MfPayloadStatus;

// Where a recording goes, and how often it has a hash. All zero keeps all of it in memory.
typedef struct MfRecorder {
    uint32_t size;
    // Hashes after each command, so that a replay names the one that differs. That reads the whole world.
    MfBool hash_each_command;
    // The game time between hashes. Zero is a second for every 1,000 entities.
    MfTime hash_interval;
    // Keeps at least this much of the latest game time, in bounded memory.
    MfTime keep_last;
    // A file to replace, which is written at the end of each frame.
    const char *path;
} MfRecorder;

// How a recording ends: an `MF_ENDING_*`.
typedef uint32_t MfEnding;

// What a replay has found so far.
typedef struct MfReplayStatus {
    uint32_t size;
    // Whether all of the recording has been played.
    MfBool is_over;
    // How the recording ends.
    MfEnding ending;
    // Whether a hash has differed.
    MfBool diverged;
    // The game time of the last hash that agreed before that one.
    MfTime diverged_from;
    // The game time of that one.
    MfTime diverged_to;
    // The commands that have been played.
    uint64_t commands;
    // The hashes that agreed.
    uint64_t hashes;
    // The commands that were accepted when they were recorded, and are refused now.
    uint64_t newly_refused;
    // The calls of a callback that have no recorded answer.
    uint64_t unanswered;
} MfReplayStatus;

// A circle of clients around an entity: an `MF_VISIBILITY_*`.
typedef uint32_t MfVisibility;

// An entity of the server, as the host's own messages can name it to every client. Zero is none.
typedef uint64_t MfNetId;

// Where a queued request stands: an `MF_TICKET_*`.
typedef uint32_t MfTicketState;

// Where a queued request stands, and how it ended.
typedef struct MfTicketStatus {
    uint32_t size;
    // Where it stands.
    MfTicketState state;
    // The `MF_REFUSED_*` or `MF_CANCELLED_*` that ended it.
    MfReason reason;
    uint32_t reserved;
    // The use, while it runs.
    MfLifecycle lifecycle;
    // As in `MfOutcome`, once it is completed.
    MfNumber amount;
    // As in `MfOutcome`, once it is completed.
    MfInstance instance;
    // As in `MfOutcome`, once it is completed.
    MfPayload payload;
} MfTicketStatus;

// What an `MfId` stands for: an `MF_KIND_*`. `MF_KIND_OF(id)` gives it.
typedef uint32_t MfKind;

// The rules' own `schema`, and their `limits`.
typedef struct MfRulesInfo {
    uint32_t size;
    // The project's own version of its rules, which saves store.
    uint32_t schema;
    // Lasting instances on one entity.
    uint32_t effect_slots;
    // Pending requests in one queue.
    uint32_t queue_capacity;
    // Requests run from one queue in one pass.
    uint32_t queue_budget;
    // Action lists nested under one cause.
    uint32_t chain_depth;
    // Actions under one cause. Unless the rules set it, a large area adds to it.
    uint32_t chain_actions;
    // Undrained events, past which later ones are dropped. It holds only if the rules set it.
    uint32_t event_capacity;
    // Pulses, expiries, crossings and requests in one advance.
    uint64_t advance_budget;
} MfRulesInfo;

// How snapshots and inspection arrange an attribute: an `MF_GROUP_*`.
typedef uint32_t MfAttributeGroup;

// Whom an ability can be used on: an `MF_TARGETING_*`.
typedef uint32_t MfTargeting;

// What the rules say of an attribute, an effect or an ability. The fields of the other two are zero.
typedef struct MfDefinition {
    uint32_t size;
    // An attribute's group.
    MfAttributeGroup group;
    // An attribute's base value where a template gives none.
    MfNumber default_value;
    // Whether an entity dies when the attribute is at its lower bound.
    MfBool lethal;
    // Whether a formula gives the attribute's base, which then cannot be written.
    MfBool derived;
    // Whether an effect has no duration, and so leaves no instance.
    MfBool instant;
    // The most stacks that an effect can have, whatever its formula gives.
    uint32_t stack_limit;
    // Whom an ability can be used on.
    MfTargeting targeting;
    // The most charges that an ability can have, whatever its formula gives.
    uint32_t max_charges;
} MfDefinition;

// What to do with saved state that the rules have no place for: an `MF_MISFIT_*`.
typedef uint32_t MfOnMisfit;

// A snapshot of either kind, and the entity that it is to be restored onto.
typedef struct MfRestore {
    uint32_t size;
    uint32_t reserved;
    MfEntity entity;
    // Whom a saved cast at somebody else is now aimed at.
    MfEntity target;
    const uint8_t *bytes;
    size_t length;
} MfRestore;

// What some bytes hold: an `MF_SAVE_*`.
typedef uint32_t MfSaveKind;

// What can be said of a save or a snapshot without a world.
typedef struct MfSaveInfo {
    uint32_t size;
    // What it holds.
    MfSaveKind kind;
    // The format's number, which each kind counts for itself.
    uint32_t format;
    // The `schema` of the rules that it was made under.
    uint32_t schema;
    // A world's game time.
    MfTime time;
    // Whether an entity was casting at somebody else, whom `MfRestore.target` must name.
    MfBool needs_target;
    uint32_t reserved;
    // That target's source ID, if it had one.
    MfSourceId target_source_id;
} MfSaveInfo;

// How a server treats its clients.
typedef struct MfServerOptions {
    uint32_t size;
    // How many requests a client may make in a second, and at once. Zero is 30.
    uint32_t requests_per_second;
    // How long a request that is a little early may wait. Zero is 250 ms, and a negative time is not at all.
    MfTime patience;
    // The kinds of event that clients are not sent.
    MfEventKinds withheld_events;
} MfServerOptions;

// A connection, by whatever number the host has for it. Zero is none.
typedef uint64_t MfClientId;

// Clients and entities that share what the rules keep to a `team`. The host chooses the numbers. Zero is none.
typedef uint32_t MfTeamId;

// Says whether a client may make a use that it has the right to: the place for a check of range. It may query
// `world`, which is lent to it, and may set the inputs and the place of `usage`. The library copies those before
// it calls or returns to the host again.
typedef MfBool (*MfUseCheck)(void *user,
                             const MfWorld *world,
                             MfClientId client,
                             MfUse *usage);

// One of your arrays, for a call that fills several. `MF_LIST(array)` makes one. It will never grow.
typedef struct MfList {
    void *items;
    size_t capacity;
    // The `sizeof` of one item.
    size_t element_size;
    // Takes the full number of items, even if `capacity` is less.
    size_t count;
} MfList;

// Adds `amount` to the base of the attribute `subject`.
#define MF_DO_ADD 1

// Sets the base of the attribute `subject` to `amount`.
#define MF_DO_SET 2

// Multiplies the base of the attribute `subject` by `amount`.
#define MF_DO_SCALE 3

// Deals `amount` of damage, of the kind `subject` if there is one. It takes `labels`.
#define MF_DO_DAMAGE 4

// Heals by `amount`. It takes `labels`.
#define MF_DO_HEAL 5

// Brings a dead entity back with `amount` of the first lethal attribute.
#define MF_DO_REVIVE 6

// Applies one stack, or `count`, of the effect `subject`. It takes `inputs` and `item`.
#define MF_DO_APPLY 7

// Removes the effect `subject`, or `count` stacks of it. It takes `only_from_source`.
#define MF_DO_REMOVE 8

// Restarts the effect `subject`. It takes `only_from_source`.
#define MF_DO_REFRESH 9

// Lengthens the effect `subject` by `amount`, a number of seconds. It takes `only_from_source`.
#define MF_DO_EXTEND 10

// Removes all the instances, or the `count` oldest, with the label `subject`.
#define MF_DO_DISPEL 11

// Adds one, or `count`, to the tag `subject`.
#define MF_DO_ADD_TAG 12

// Takes one, or `count`, from the tag `subject`.
#define MF_DO_REMOVE_TAG 13

// Grants the ability `subject`.
#define MF_DO_GRANT 14

// Revokes the ability `subject`.
#define MF_DO_REVOKE 15

// Shortens the cooldown and recharge of the ability `subject` by `amount`, a number of seconds.
#define MF_DO_REDUCE_COOLDOWN 16

// Cancels the cast or channel, unless it is uninterruptible.
#define MF_DO_INTERRUPT 17

// Fires the triggers for the custom event `subject`.
#define MF_DO_RAISE 18

// Raises an event for the cue `subject`. It takes `inputs`.
#define MF_DO_CUE 19

// Runs the host action `subject`. It takes `inputs`.
#define MF_DO_CALL 20

// Does `compiled`, which can be any action that the rules can write.
#define MF_DO_COMPILED 21

// Captures `source` in a payload of the effect `subject`. It takes `count`, `inputs`, `flight` and `lifetime`.
#define MF_DO_LAUNCH 22

// Removes every instance that carries the key `item`.
#define MF_DO_REMOVE_ITEM 23

// Does `parts` as one operation: until the last is done, no bound narrows, no threshold is crossed and
// nobody dies. A part has no `source`, `place` or `parts` of its own.
#define MF_DO_TOGETHER 24

// The caster is dead.
#define MF_BLOCKER_DEAD 1

// The caster does not have the ability.
#define MF_BLOCKER_NOT_GRANTED 2

// The caster is casting or channelling the ability `subject`.
#define MF_BLOCKER_BUSY 3

// The target does not suit the ability's `targeting`.
#define MF_BLOCKER_BAD_TARGET 4

// The caster lacks the tag `subject`.
#define MF_BLOCKER_REQUIRES 5

// The caster has the tag `subject`.
#define MF_BLOCKER_BLOCKED_BY 6

// The `usable_when` of the ability `subject` is false.
#define MF_BLOCKER_USABLE_WHEN 7

// The ability's own cooldown is running.
#define MF_BLOCKER_COOLDOWN 8

// The cooldown of the group `subject` is running.
#define MF_BLOCKER_GROUP_COOLDOWN 9

// No charge is left.
#define MF_BLOCKER_NO_CHARGES 10

// The caster has too little of the attribute `subject`.
#define MF_BLOCKER_COST 11

// The time until what will not happen.
#define MF_NEVER -1

// No use is running.
#define MF_PHASE_NONE 0

// The wait before the ability takes effect.
#define MF_PHASE_CAST 1

// The pulses after it.
#define MF_PHASE_CHANNEL 2

// An attribute.
#define MF_KIND_ATTRIBUTE 1

// An effect.
#define MF_KIND_EFFECT 2

// An ability.
#define MF_KIND_ABILITY 3

// A shared cooldown group.
#define MF_KIND_COOLDOWN_GROUP 4

// A template.
#define MF_KIND_TEMPLATE 5

// A kind of damage.
#define MF_KIND_DAMAGE 6

// A custom event.
#define MF_KIND_CUSTOM_EVENT 7

// An action that the host supplies.
#define MF_KIND_HOST_ACTION 8

// A tag. This kind and the next four are names, which need no definition.
#define MF_KIND_TAG 9

// A label.
#define MF_KIND_LABEL 10

// A cue.
#define MF_KIND_CUE 11

// An input.
#define MF_KIND_INPUT 12

// An area.
#define MF_KIND_AREA 13

// A clock that the rules declare.
#define MF_KIND_CLOCK 14

// Added to the base.
#define MF_OPERATION_ADD 1

// Summed with the other percentages, then applied.
#define MF_OPERATION_PERCENT 2

// Multiplied in, oldest first.
#define MF_OPERATION_MULTIPLY 3

// Added last.
#define MF_OPERATION_ADD_FINAL 4

// Replaces the value. The newest instance wins.
#define MF_OPERATION_OVERRIDE 5

// It was closed.
#define MF_ENDING_WHOLE 1

// It was never closed, as after a crash.
#define MF_ENDING_CUT_SHORT 2

// Part of it is not what was written, and all from there on is lost.
#define MF_ENDING_DAMAGED 3

// On a replica: an entity came into sight. Read its state now, since what it has already raises no event.
#define MF_EVENT_ENTERED 72057594037927936

// On a replica: an entity went out of sight, or was despawned. If it comes back, it has a new handle.
#define MF_EVENT_LEFT 144115188075855872

// On a replica: the server carried out a request.
#define MF_EVENT_CONFIRMED 288230376151711744

// On a replica: the server did not carry out a request, and what was predicted of it has been rolled back.
#define MF_EVENT_REJECTED 576460752303423488

// On a replica: it took up new rules. Every entity has left, and enters again.
#define MF_EVENT_RELOADED 1152921504606846976

// Whoever sees the entity.
#define MF_VISIBILITY_EVERYONE 1

// Its owner, and the clients in its team.
#define MF_VISIBILITY_TEAM 2

// Its owner.
#define MF_VISIBILITY_OWNER 3

// It waits in its queue.
#define MF_TICKET_PENDING 1

// It began a cast or channel that has not ended.
#define MF_TICKET_RUNNING 2

// It was done.
#define MF_TICKET_COMPLETED 3

// It was refused when its turn came.
#define MF_TICKET_REFUSED 4

// It was withdrawn, or its cast or channel was cancelled.
#define MF_TICKET_CANCELLED 5

// Pools such as health and mana.
#define MF_GROUP_VITAL 1

// Values that fights read, such as power and armour.
#define MF_GROUP_COMBAT 2

// Everything else.
#define MF_GROUP_SUPPORT 3

// Nobody.
#define MF_TARGETING_NONE 0

// The caster.
#define MF_TARGETING_SELF 1

// A living entity other than the caster.
#define MF_TARGETING_OTHER 2

// Any living entity, and the caster if none is given.
#define MF_TARGETING_ANY 3

// A corpse.
#define MF_TARGETING_DEAD 4

// Compact, with a checksum.
#define MF_ENCODING_BINARY 0

// Readable, with everything by name. No NUL follows it.
#define MF_ENCODING_JSON 1

// Fail, with a message that names all of it.
#define MF_MISFIT_REFUSE 0

// Go on without it. `mf_world_dropped` says what it was.
#define MF_MISFIT_DROP 1

// One entity's base values.
#define MF_SAVE_ATTRIBUTES 1

// One entity's state.
#define MF_SAVE_ENTITY 2

// A whole world.
#define MF_SAVE_WORLD 3

// The call did what it was asked.
#define MF_OK 0

// A pointer that the call needs is null.
#define MF_ERROR_NULL -1

// A string is not UTF-8.
#define MF_ERROR_UTF8 -2

// A value is out of range, or an ID is of the wrong kind.
#define MF_ERROR_ARGUMENT -3

// The buffer is too short. The count says what it needs, and the call can be repeated.
#define MF_ERROR_SHORT_BUFFER -4

// The caller asks for something that only another version of the library has.
#define MF_ERROR_VERSION -5

// A name is unknown or malformed.
#define MF_ERROR_NAME -6

// The rules or a formula cannot be read, or have mistakes. The message lists them all.
#define MF_ERROR_RULES -7

// A save or a snapshot cannot be made or read.
#define MF_ERROR_SAVE -8

// Another call is using the object: the one that runs this callback, or one on another thread.
#define MF_ERROR_IN_USE -9

// The call met a bug in the library. If it was changing a world, that world is now poisoned.
#define MF_ERROR_PANIC -10

// An earlier call on this world ended in `MF_ERROR_PANIC`. It can only be destroyed, or give its recording.
#define MF_ERROR_POISONED -11

// Memory cannot hold a save or what it would load. Nothing has changed.
#define MF_ERROR_MEMORY -12

// A recording cannot be started, taken or read.
#define MF_ERROR_RECORDING -13

// A file or a writer did not take a recording or a command.
#define MF_ERROR_WRITE -14

// The ability lacks `open_to_clients`.
#define MF_REFUSED_NOT_OPEN 1001

// The caster is not the client's.
#define MF_REFUSED_NOT_OWNED 1002

// The entity is not among those that the client sees.
#define MF_REFUSED_NOT_SEEN 1003

// The client has made too many requests.
#define MF_REFUSED_RATE_LIMITED 1004

// The server's host would not have it.
#define MF_REFUSED_DENIED 1005

// The packet was cut short or altered, or is not meant for this end.
#define MF_REFUSED_PACKET_DAMAGED 1101

// The packet's sender has other rules, or another release. It is to be expected for a moment at a reload.
#define MF_REFUSED_PACKET_OTHER_RULES 1102

// The packet is whole, but says what no honest sender would.
#define MF_REFUSED_PACKET_MALFORMED 1103

// The packet is from a client that is not connected.
#define MF_REFUSED_PACKET_UNKNOWN_CLIENT 1104

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Compiles one action as the rules write theirs, such as `{ advance_clock = "turns" }`, for use in
// this world with `MF_DO_COMPILED`. This is the way to the verbs and options that `MfAction` lacks.
MfStatus mf_action_compile(MfWorld *world, const char *text, MfCompiledAction **action);

// Frees a compiled action. Null is allowed.
MfStatus mf_action_destroy(MfCompiledAction *action);

// Performs an action now, with all its consequences. A refusal changes nothing. `outcome` may be null.
MfStatus mf_world_perform(MfWorld *world,
                          const MfAction *action,
                          MfOutcome *outcome);

// Performs an action on each target in turn, in place of its own. The status is the first refusal;
// the other targets have still had their turns.
MfStatus mf_world_perform_batch(MfWorld *world,
                                const MfAction *action,
                                const MfEntity *targets,
                                size_t count);

// Removes one of an entity's instances, and runs its `on_remove`.
MfStatus mf_world_remove_instance(MfWorld *world,
                                  MfEntity owner,
                                  MfInstance instance);

// Asks now for the members of each of an entity's auras, as their next pulses would.
MfStatus mf_world_refresh_auras(MfWorld *world, MfEntity owner);

// An `MfButton` for each ability that an entity has, with lists of their `MfCost`s and `MfBlocker`s.
// It changes nothing. Any list may be null, and each takes its count even if another is short.
//
// `target` is whom the player has selected, or nobody. An ability that takes none ignores it.
MfStatus mf_entity_action_bar(const MfWorld *world,
                              MfEntity entity,
                              MfEntity target,
                              MfList *buttons,
                              MfList *costs,
                              MfList *blockers);

// The same with one button, for any ability and with any inputs.
MfStatus mf_world_button(const MfWorld *world,
                         const MfUse *usage,
                         MfList *buttons,
                         MfList *costs,
                         MfList *blockers);

// The name of a blocker's subject, or the text of its condition, or else its kind, such as
// `no_charges`. The length counts the NUL.
MfStatus mf_world_blocker_name(const MfWorld *world,
                               MfBlocker blocker,
                               char *text,
                               size_t capacity,
                               size_t *length);

// An `MfEffectStatus` for each of an entity's instances, oldest first, with lists of their labels as
// `MfId`s and their inputs as `MfValue`s. Any list may be null.
//
// Unless `label` is zero, it has only the effects with that label or one under it.
MfStatus mf_entity_buff_bar(const MfWorld *world,
                            MfEntity entity,
                            MfId label,
                            MfList *buffs,
                            MfList *labels,
                            MfList *inputs);

// The time and the roles.
MfStatus mf_call_context(const MfCall *call, MfContext *context);

// In an area callback, the numbers of the action's or aura's `shape`, by the IDs of inputs.
MfStatus mf_call_shape(const MfCall *call,
                       MfValue *shape,
                       size_t capacity,
                       size_t *count);

// One of those numbers, or `fallback` if the shape lacks it.
MfStatus mf_call_measure(const MfCall *call, MfId input, MfNumber fallback, MfNumber *value);

// As `mf_entity_info`.
MfStatus mf_call_entity_info(const MfCall *call, MfEntity entity, MfEntityInfo *info);

// As `mf_world_entity_with_key`.
MfStatus mf_call_entity_with_key(const MfCall *call, MfKey key, MfEntity *entity);

// As `mf_entity_attribute`.
MfStatus mf_call_attribute(const MfCall *call,
                           MfEntity entity,
                           MfId attribute,
                           MfNumber *value);

// As `mf_entity_tag_count`.
MfStatus mf_call_tag_count(const MfCall *call, MfEntity entity, MfId tag, uint32_t *count);

// As `mf_entity_summons`.
MfStatus mf_call_summons(const MfCall *call,
                         MfEntity entity,
                         MfEntity *summons,
                         size_t capacity,
                         size_t *count);

// In an area callback, appends members. Null handles are left out.
MfStatus mf_call_add_members(MfCall *call, const MfEntity *entities, size_t count);

// In an area callback, appends members by their keys. Keys that no entity has are left out.
MfStatus mf_call_add_keys(MfCall *call, const MfKey *keys, size_t count);

// In a host action, performs an action at once, in the same chain. `outcome` may be null.
MfStatus mf_call_perform(MfCall *call, const MfAction *action, MfOutcome *outcome);

// Answers `on = "area:NAME"`. With a null callback, areas are empty and raise a warning.
MfStatus mf_world_set_areas(MfWorld *world, MfAreaCallback callback, void *user);

// For a host that destroys entities without telling the world. Each advance, tick or flush first asks
// about the owner of every instance and cast, and despawns those that are gone. Null removes it.
MfStatus mf_world_set_liveness_probe(MfWorld *world,
                                     MfProbeCallback callback,
                                     void *user);

// Supplies a formula function that the rules declare under `[host]`.
MfStatus mf_world_define_function(MfWorld *world,
                                  const char *name,
                                  MfFunctionCallback callback,
                                  void *user);

// Supplies an action that the rules declare under `[host]` and run with `call`.
MfStatus mf_world_define_action(MfWorld *world,
                                const char *name,
                                MfActionCallback callback,
                                void *user);

// Moves time on, stopping at every deadline, so that the result does not depend on the frame rate.
// Most games call this each frame. `progress` may be null.
MfStatus mf_world_advance(MfWorld *world, MfTime delta, MfProgress *progress);

// Runs one pass of bounded work: the queues, the whole delta at once, then what is due. The result
// depends on the frame rate. `progress` may be null.
MfStatus mf_world_tick(MfWorld *world, MfTime delta, MfProgress *progress);

// Runs one pass that uses no time, even while paused.
MfStatus mf_world_flush(MfWorld *world);

// While paused, time that the world is given is dropped, and the queues wait.
MfStatus mf_world_set_paused(MfWorld *world, MfBool paused);

// While held, time that the world is given is banked for the first call after the hold.
MfStatus mf_world_set_held(MfWorld *world, MfBool held);

// Scales every later delta: `MF_ONE / 2` is half speed.
MfStatus mf_world_set_dilation(MfWorld *world, MfNumber dilation);

// Reads the clock.
MfStatus mf_world_clock(const MfWorld *world, MfClock *clock);

// How fast one of an entity's own clocks runs now: `MF_ONE` keeps up with the world's.
MfStatus mf_entity_clock_rate(const MfWorld *world,
                              MfEntity entity,
                              MfId clock,
                              MfNumber *rate);

// Reads the counters.
MfStatus mf_world_statistics(const MfWorld *world, MfStatistics *statistics);

// For lockstep: from now on, each call that would change gameplay is not made, but is given to `writer` as
// one command, for `mf_world_execute` on every peer. A null writer ends that.
//
// Such a call gives `MF_OK` and results of zero. Calls that move time are among them. Rollbacks, settings
// that describe the host, and what callbacks and the listener do are not.
MfStatus mf_world_divert_commands(MfWorld *world,
                                  MfEncoding encoding,
                                  MfWriter writer,
                                  void *user);

// Makes the call that a command stands for, even while commands are diverted, and gives its status.
// A command can do anything that the host can, so take one only from a peer that you trust.
//
// `reply` may be null, and so may `batch`, a list of the `MfEntity`s of a batch that was spawned. If
// that is short it has those that fit, and the full count, and the status is still `MF_OK`.
MfStatus mf_world_execute(MfWorld *world,
                          const uint8_t *bytes,
                          size_t length,
                          MfReply *reply,
                          MfList *batch);

// Parses a rules file and those that it includes.
MfStatus mf_document_load(const char *path, MfDocument **document);

// Parses files that the host has read itself. The first is the main one.
MfStatus mf_document_from_sources(const MfSource *sources,
                                  size_t count,
                                  MfDocument **document);

// Sets the value that `count` keys lead to, such as `effects`, `poison` and `duration`, to one TOML value,
// such as `"8s"` with its quotes. In a list, the key is a number from 0.
MfStatus mf_document_set(MfDocument *document,
                         const char *const *keys,
                         size_t count,
                         const char *toml);

// The names of the files that were read, one a line, the main one first. The length counts the NUL.
MfStatus mf_document_files(const MfDocument *document,
                           char *text,
                           size_t capacity,
                           size_t *length);

// Its errors, or if it has none its warnings, as a JSON array. Each has `severity`, `code`, `message`,
// `help`, `path`, `file`, `line` and `column`. The length counts the NUL.
MfStatus mf_document_check(const MfDocument *document,
                           char *text,
                           size_t capacity,
                           size_t *length);

// Compiles it as it is now.
MfStatus mf_document_compile(const MfDocument *document, MfRules **rules);

// Frees a document. Null is allowed.
MfStatus mf_document_destroy(MfDocument *document);

// The source ID for a name, which is the same on every machine and in every release.
MfStatus mf_source_id_named(const char *name, MfSourceId *id);

// Spawns an entity and applies its template's effects.
MfStatus mf_world_spawn(MfWorld *world, const MfSpawn *spawn, MfEntity *entity);

// Spawns `count` entities alike, or none. Several cannot share a key.
MfStatus mf_world_spawn_batch(MfWorld *world,
                              const MfSpawn *spawn,
                              MfEntity *entities,
                              size_t count);

// Retires an entity and all that it owns, with no gameplay action.
MfStatus mf_world_despawn(MfWorld *world, MfEntity entity);

// Every entity, in index order.
MfStatus mf_world_entities(const MfWorld *world,
                           MfEntity *entities,
                           size_t capacity,
                           size_t *count);

// The entity that has a key, or nobody.
MfStatus mf_world_entity_with_key(const MfWorld *world, MfKey key, MfEntity *entity);

// One attribute's current value for each of `count` entities.
//
// A stale entity reads as 0, and makes the status `MF_REFUSED_STALE` once the rest have been read.
// `found` may be null; otherwise it takes, for each entity, whether it exists.
MfStatus mf_world_attribute_batch(const MfWorld *world,
                                  MfId attribute,
                                  const MfEntity *entities,
                                  size_t count,
                                  MfNumber *values,
                                  MfBool *found);

// A small number that no other existing entity of its world has, for the host's own tables. It can
// still be read from a stale handle.
MfStatus mf_entity_index(MfEntity entity, uint32_t *index);

// Whether an entity is in this world, alive or dead.
MfStatus mf_entity_exists(const MfWorld *world, MfEntity entity, MfBool *exists);

// Whether an entity is alive, and its template, key, source ID and summoner.
MfStatus mf_entity_info(const MfWorld *world, MfEntity entity, MfEntityInfo *info);

// An entity's living summons, oldest first.
MfStatus mf_entity_summons(const MfWorld *world,
                           MfEntity entity,
                           MfEntity *summons,
                           size_t capacity,
                           size_t *count);

// Whether an entity is a summon that ends with an instance, or has been dismissed.
MfStatus mf_entity_is_linked(const MfWorld *world, MfEntity entity, MfBool *linked);

// Gives an entity a key, or with zero takes its key away.
MfStatus mf_entity_set_key(MfWorld *world, MfEntity entity, MfKey key);

// An attribute's current value.
MfStatus mf_entity_attribute(const MfWorld *world,
                             MfEntity entity,
                             MfId attribute,
                             MfNumber *value);

// An attribute's base value, before modifiers.
MfStatus mf_entity_base(const MfWorld *world,
                        MfEntity entity,
                        MfId attribute,
                        MfNumber *value);

// Whether regeneration is moving an attribute now. That raises no event, so read it each frame.
MfStatus mf_entity_is_regenerating(const MfWorld *world,
                                   MfEntity entity,
                                   MfId attribute,
                                   MfBool *regenerating);

// Whether `mf_entity_is_regenerating` can ever hold. A rate may start with no event, so a display
// has to watch each entity for which this does.
MfStatus mf_entity_can_regenerate(const MfWorld *world,
                                  MfEntity entity,
                                  MfId attribute,
                                  MfBool *can);

// The count of a tag and of all those under it.
MfStatus mf_entity_tag_count(const MfWorld *world,
                             MfEntity entity,
                             MfId tag,
                             uint32_t *count);

// The tags that an entity holds, in name order.
MfStatus mf_entity_tags(const MfWorld *world,
                        MfEntity entity,
                        MfTagCount *tags,
                        size_t capacity,
                        size_t *count);

// Chooses the kinds of event that are buffered. At first none is.
MfStatus mf_world_record_events(MfWorld *world, MfEventKinds kinds);

// The kinds of event that are buffered.
MfStatus mf_world_recorded_events(const MfWorld *world, MfEventKinds *kinds);

// How many events of these kinds have been raised, recorded or not. A rollback does not lower it.
MfStatus mf_world_event_count(const MfWorld *world, MfEventKinds kinds, uint64_t *count);

// Raises `MF_EVENT_ATTRIBUTE_CHANGED` only for these attributes. With none, it is raised for all,
// as at first.
MfStatus mf_world_watch_attributes(MfWorld *world, const MfId *attributes, size_t count);

// Takes the oldest buffered events. `element_size` is `sizeof(MfEvent)`.
//
// A short buffer is no error here: `count` takes how many were written, and the rest stay buffered.
// `left`, which may be null, takes how many those are.
MfStatus mf_world_drain_events(MfWorld *world,
                               MfEvent *events,
                               size_t capacity,
                               size_t element_size,
                               size_t *count,
                               size_t *left);

// Compiles a formula and gives its value now, changing no gameplay state. `actor` is its owner and
// source, and its target too if that is nobody.
MfStatus mf_world_evaluate(MfWorld *world,
                           const char *formula,
                           MfEntity actor,
                           MfEntity target,
                           MfNumber *value);

// Compiles a formula once, for a host that asks it often in this world.
MfStatus mf_formula_compile(MfWorld *world, const char *text, MfFormula **formula);

// A compiled formula's value now, with the roles of `mf_world_evaluate`.
MfStatus mf_formula_evaluate(const MfWorld *world,
                             const MfFormula *formula,
                             MfEntity actor,
                             MfEntity target,
                             MfNumber *value);

// Frees a compiled formula. Null is allowed.
MfStatus mf_formula_destroy(MfFormula *formula);

// An entity's lasting instances, oldest first. `element_size` is `sizeof(MfEffectStatus)`.
MfStatus mf_entity_effects(const MfWorld *world,
                           MfEntity entity,
                           MfEffectStatus *effects,
                           size_t capacity,
                           size_t element_size,
                           size_t *count);

// The stacks of an effect on an entity, over all its instances.
MfStatus mf_entity_stacks(const MfWorld *world,
                          MfEntity entity,
                          MfId effect,
                          uint32_t *stacks);

// The most stacks that one instance of an effect can have on an entity now.
MfStatus mf_entity_stack_limit(const MfWorld *world,
                               MfEntity entity,
                               MfId effect,
                               uint32_t *limit);

// One of the `vars` of an entity's instance.
MfStatus mf_entity_var(const MfWorld *world,
                       MfEntity entity,
                       MfInstance instance,
                       const char *name,
                       MfNumber *value);

// What an entity's shields can still absorb.
MfStatus mf_entity_shield(const MfWorld *world, MfEntity entity, MfNumber *shield);

// The abilities that an entity has.
MfStatus mf_entity_abilities(const MfWorld *world,
                             MfEntity entity,
                             MfId *abilities,
                             size_t capacity,
                             size_t *count);

// An ability's grant, cooldown and charges.
MfStatus mf_entity_ability(const MfWorld *world,
                           MfEntity entity,
                           MfId ability,
                           MfAbilityStatus *status);

// A shared group's cooldown.
MfStatus mf_entity_group_cooldown(const MfWorld *world,
                                  MfEntity entity,
                                  MfId group,
                                  MfCountdown *cooldown);

// An entity's cast or channel. With none, the phase is `MF_PHASE_NONE`.
MfStatus mf_entity_cast(const MfWorld *world, MfEntity entity, MfCastStatus *cast);

// The cast or channel of a use. Once that has ended, the handle is stale.
MfStatus mf_world_lifecycle(const MfWorld *world,
                            MfLifecycle lifecycle,
                            MfCastStatus *cast);

// The `text` of an attribute, effect, ability or template, with each `{formula}` evaluated now; or an
// empty string. `owner` may be nobody, and stands in for a `target` that is. The length counts the NUL.
MfStatus mf_world_tooltip(const MfWorld *world,
                          MfId id,
                          MfEntity owner,
                          MfEntity target,
                          char *text,
                          size_t capacity,
                          size_t *length);

// The breakdown of an attribute, and the modifiers of the instances that are not suspended, oldest first.
//
// `element_size` is `sizeof(MfModifierShare)`. `explanation` is written even if the buffer is short.
MfStatus mf_world_explain(const MfWorld *world,
                          const MfExplain *question,
                          MfExplanation *explanation,
                          MfModifierShare *modifiers,
                          size_t capacity,
                          size_t element_size,
                          size_t *count);

// An entity's whole state as a JSON object, with everything by name. The length counts the NUL.
//
// It has `entity`, `template`, `alive`, `key`, `source_id`, `attributes`, `tags`, `effects`, `abilities`,
// `cooldown_groups`, `cast`, `regeneration`, `clocks`, `summoner`, `summons` and `host`.
MfStatus mf_entity_inspect(const MfWorld *world,
                           MfEntity entity,
                           char *text,
                           size_t capacity,
                           size_t *length);

// Adds a section of the host's own under `host` in `mf_entity_inspect`, in place of any other of
// that name. An answer that is not JSON shows as an `error`.
MfStatus mf_world_add_inspector(MfWorld *world,
                                const char *section,
                                MfInspector callback,
                                void *user);

// Sets the one listener, which hears these kinds of event after each direct call, request, pulse,
// expiry or cast boundary. A null callback removes it.
//
// It sees complete state. The events that it causes reach it after it returns, and time that it
// passes is banked. It cannot save, load or roll back. Draining is faster in a crowd.
MfStatus mf_world_set_listener(MfWorld *world,
                               MfEventKinds kinds,
                               MfListener callback,
                               void *user);

// Shows the remaining events of one cast or channel to a callback.
//
// `release`, which may be null, is called exactly once: after the last event, when a load, a rollback or
// `mf_world_destroy` discards the use, or at once if this call fails.
MfStatus mf_world_observe(MfWorld *world,
                          MfLifecycle lifecycle,
                          MfObserver callback,
                          MfRelease release,
                          void *user);

// The inputs of a cue or a launch, by its event's `id`. That goes stale at the next
// `mf_world_drain_events`. A listener can ask about the event that it hears.
MfStatus mf_world_cue_inputs(const MfWorld *world,
                             uint64_t event_id,
                             MfValue *inputs,
                             size_t capacity,
                             size_t *count);

// In the same way, the labels of a hit or a heal: its action's, and then those that hooks added.
MfStatus mf_world_event_labels(const MfWorld *world,
                               uint64_t event_id,
                               MfId *labels,
                               size_t capacity,
                               size_t *count);

// In the same way, the place of a cue, a launch or a delivery, and whether it has one.
MfStatus mf_world_event_place(const MfWorld *world,
                              uint64_t event_id,
                              MfPoint *place,
                              MfBool *has_place);

// Applies a payload's effect, with the source as it was at the launch. The payload stays, so that it
// can pierce, until it is released or its `lifetime` is over.
//
// `target` may be nobody, for a fireball that hits the ground. Callbacks see `place`, or if that is
// null the launch's own. `outcome` may be null.
MfStatus mf_world_deliver(MfWorld *world,
                          MfPayload payload,
                          MfEntity target,
                          const MfPoint *place,
                          MfOutcome *outcome);

// Ends a payload whose projectile is gone. It raises no event.
MfStatus mf_world_release(MfWorld *world, MfPayload payload);

// For a host with no projectiles of its own: each payload that is launched from now on is delivered to
// its target after its `flight`. Like a callback, the setting is not saved.
MfStatus mf_world_set_auto_landing(MfWorld *world,
                                   MfBool lands);

// Whether new payloads land by themselves. At first they do not.
MfStatus mf_world_auto_landing(const MfWorld *world, MfBool *lands);

// A payload. Once that has ended, the handle is stale.
MfStatus mf_world_payload(const MfWorld *world,
                          MfPayload payload,
                          MfPayloadStatus *status);

// The inputs that a payload gives its effect.
MfStatus mf_world_payload_inputs(const MfWorld *world,
                                 MfPayload payload,
                                 MfValue *inputs,
                                 size_t capacity,
                                 size_t *count);

// Every payload that is on its way, oldest first. It sorts them, so it suits a load and not a frame.
MfStatus mf_world_payloads(const MfWorld *world,
                           MfPayload *payloads,
                           size_t capacity,
                           size_t *count);

// A payload's number, for the host's own save of its projectile. A save and a load keep the numbers.
MfStatus mf_payload_number(MfPayload payload,
                           uint64_t *number);

// The payload with a number, or none if that has ended.
MfStatus mf_world_payload_numbered(const MfWorld *world, uint64_t number, MfPayload *payload);

// Records all that happens to the world from now on, for a replay that needs no host code: the rules, a
// save, every call, the callbacks' answers, and hashes of the state.
MfStatus mf_world_start_recording(MfWorld *world,
                                  const MfRecorder *recorder);

// The same, into a writer, which is called at the end of each frame. If it fails the recording ends, and the
// world goes on. `release`, which may be null, is called exactly once, even if this call fails.
MfStatus mf_world_stream_recording(MfWorld *world,
                                   const MfRecorder *recorder,
                                   MfWriter writer,
                                   MfRelease release,
                                   void *user);

// Whether the world is being recorded.
MfStatus mf_world_is_recording(const MfWorld *world, MfBool *recording);

// Leaves a text in the recording, such as "the boss appears". With no recording it does nothing.
MfStatus mf_world_note(MfWorld *world, const char *text);

// Writes out the calls since the last frame, or gives the first failure to write.
MfStatus mf_world_flush_recording(MfWorld *world);

// Closes the recording. One that is in memory stays there for `mf_world_recorded`, until the next starts.
MfStatus mf_world_stop_recording(MfWorld *world);

// The recording that is in memory, as a whole file. One that is running goes on.
//
// It works on a poisoned world too, and then ends with the call that met the bug.
MfStatus mf_world_recorded(const MfWorld *world,
                           uint8_t *bytes,
                           size_t capacity,
                           size_t *length);

// Carries on the recording of the world that this one replaces, such as the last level's, if that has one.
MfStatus mf_world_take_over_recording(MfWorld *world,
                                      MfWorld *former);

// A world at the start of a recording, which `mf_replay_play` moves on and `mf_world_destroy` frees.
// It answers queries and raises events as any other does, but takes no commands.
//
// With null `rules` it has the recorded ones, and checks each hash. Under others it checks none, and the
// dice may fall differently.
MfStatus mf_replay_create(const uint8_t *bytes,
                          size_t length,
                          const MfRules *rules,
                          MfWorld **world);

// Plays until a game time, or with `MF_NEVER` to the end. A divergence does not stop it. `status` may be null.
MfStatus mf_replay_play(MfWorld *world,
                        MfTime until,
                        MfReplayStatus *status);

// What it has found as JSON, with the parts of the state and the command at which it first differed, and
// what the rules had no place for. The length counts the NUL.
MfStatus mf_replay_findings(const MfWorld *world,
                            char *text,
                            size_t capacity,
                            size_t *length);

// Ends a replay where it stands, and leaves an ordinary world to be played on.
MfStatus mf_replay_finish(MfWorld *world);

// A client's copy of the entities that it sees, for one connection. Its rules must be the server's.
//
// It is a world that `mf_world_destroy` frees, with handles of its own and the server's keys. It answers the
// usual queries, and takes `mf_world_define_function` and `mf_world_drain_events`, which gives every kind.
MfStatus mf_replica_create(const MfRules *rules,
                           MfWorld **world);

// Takes in a packet of the server. A bad one is an `MF_REFUSED_PACKET_*`, and changes nothing.
MfStatus mf_replica_receive(MfWorld *world, const uint8_t *bytes, size_t length);

// Moves time on. Call it once a frame, with the real time since the last call.
MfStatus mf_replica_advance(MfWorld *world, MfTime elapsed);

// Makes the next packet for the server, of at most `MF_CLIENT_PACKET_SIZE` bytes, for an unreliable channel.
// Call it each frame, or at least as often as the server sends.
MfStatus mf_replica_send(MfWorld *world,
                         uint8_t *bytes,
                         size_t capacity,
                         size_t *length);

// Asks the server for a use by an entity that this client owns, and predicts it at once. If the server would
// refuse it, nothing is sent. `request`, which may be null, takes the number that its answer will have.
MfStatus mf_replica_use(MfWorld *world,
                        MfId ability,
                        MfEntity caster,
                        MfEntity target,
                        uint64_t *request);

// The same, to cancel the caster's cast or channel.
MfStatus mf_replica_cancel(MfWorld *world, MfEntity caster, uint64_t *request);

// Gives the rules that the server has reloaded, or is about to. They count from the first packet that was made for them.
MfStatus mf_replica_reload_rules(MfWorld *world,
                                 const MfRules *rules);

// Whether this client owns an entity.
MfStatus mf_replica_owns(const MfWorld *world, MfEntity entity, MfBool *owns);

// The narrowest circle around an entity that this client is in. An attribute that the rules keep to a narrower
// one reads as its default.
MfStatus mf_replica_audience(const MfWorld *world,
                             MfEntity entity,
                             MfVisibility *audience);

// What the server's clock reads now, as estimated, and the mean real time there and back, which is `MF_NEVER`
// until the server has answered. Either may be null.
MfStatus mf_replica_timing(const MfWorld *world,
                           MfTime *server_time,
                           MfTime *round_trip);

// The entity that the server knows by an ID, or nobody if that is not in sight.
MfStatus mf_replica_entity(const MfWorld *world, MfNetId id, MfEntity *entity);

// The ID by which a server and all its clients know an entity. A replica remembers it for five seconds after
// the entity has left.
MfStatus mf_entity_net_id(const MfWorld *world,
                          MfEntity entity,
                          MfNetId *id);

// Uses an ability now. An instant one has completed on return. `lifecycle` may be null.
MfStatus mf_world_use(MfWorld *world, const MfUse *usage, MfLifecycle *lifecycle);

// The status that `mf_world_use` would give, short of `MF_REFUSED_ROLLED_BACK`. It changes nothing.
MfStatus mf_world_can_use(const MfWorld *world, const MfUse *usage);

// Cancels a cast or channel, even an uninterruptible one. No `interrupted` trigger fires.
MfStatus mf_world_cancel_use(MfWorld *world, MfLifecycle lifecycle);

// Queues an action for the next pass, where it is judged. `ticket` may be null.
MfStatus mf_world_queue(MfWorld *world, const MfAction *action, MfTicket *ticket);

// Queues a use for the next pass. Its ticket, which may be null, runs until its cast and channel end.
MfStatus mf_world_queue_use(MfWorld *world,
                            const MfUse *usage,
                            MfTicket *ticket);

// Where a request stands. Its ticket goes stale once 65,536 others have finished after it.
MfStatus mf_world_ticket(const MfWorld *world,
                         MfTicket ticket,
                         MfTicketStatus *status);

// Withdraws a pending request, or cancels the cast or channel that it began.
MfStatus mf_world_cancel_ticket(MfWorld *world, MfTicket ticket);

// The hash of the gameplay state, which is the same on every machine.
MfStatus mf_world_hash(const MfWorld *world, uint64_t *hash);

// The hash of each part of the state, indexed by `MF_HASH_*`, to find where two peers differ.
// Later releases may add parts.
MfStatus mf_world_hash_sections(const MfWorld *world,
                                uint64_t *hashes,
                                size_t capacity,
                                size_t *count);

// Takes a new checkpoint.
MfStatus mf_checkpoint_create(const MfWorld *world, MfCheckpoint **checkpoint);

// Takes a checkpoint over an earlier one. It allocates only if the state has outgrown that.
MfStatus mf_checkpoint_update(const MfWorld *world, MfCheckpoint *checkpoint);

// When a checkpoint was taken, and how many bytes taking or restoring it copies. Either may be null.
MfStatus mf_checkpoint_info(const MfCheckpoint *checkpoint,
                            MfTime *time,
                            size_t *bytes);

// Becomes exactly the world that the checkpoint was taken of, rules and handles included.
//
// Handles made since will be given out again, so forget them. Callbacks and buffered events stay.
MfStatus mf_world_rollback(MfWorld *world, const MfCheckpoint *checkpoint);

// Frees a checkpoint. Null is allowed.
MfStatus mf_checkpoint_destroy(MfCheckpoint *checkpoint);

// Loads a rules file and those that it includes.
MfStatus mf_rules_load(const char *path, MfRules **rules);

// Compiles rules from TOML text that includes no other file.
MfStatus mf_rules_parse(const char *toml, MfRules **rules);

// Compiles rules from files that the host has read itself. The first is the main one.
MfStatus mf_rules_from_sources(const MfSource *sources, size_t count, MfRules **rules);

// Frees the rules. Worlds keep what they need of them. Null is allowed.
MfStatus mf_rules_destroy(MfRules *rules);

// The ID of a definition, or of a name that the rules mention. A failure suggests a similar name.
MfStatus mf_rules_find(const MfRules *rules, MfKind kind, const char *name, MfId *id);

// Every definition of a kind.
MfStatus mf_rules_list(const MfRules *rules,
                       MfKind kind,
                       MfId *ids,
                       size_t capacity,
                       size_t *count);

// The name of a definition. The length counts its NUL.
MfStatus mf_rules_name(const MfRules *rules,
                       MfId id,
                       char *text,
                       size_t capacity,
                       size_t *length);

// One key of the `meta` of an attribute, effect, ability or template; or with a null `key`, all of it.
//
// A string comes as it is, and any other value as JSON. What is not there is empty. The length counts the NUL.
MfStatus mf_rules_meta(const MfRules *rules,
                       MfId id,
                       const char *key,
                       char *text,
                       size_t capacity,
                       size_t *length);

// The schema and the limits.
MfStatus mf_rules_info(const MfRules *rules, MfRulesInfo *info);

// What the rules say of an attribute, an effect or an ability.
MfStatus mf_rules_definition(const MfRules *rules, MfId id, MfDefinition *definition);

// Saves the whole world. Asking for the size costs as much as saving, so keep the buffer.
MfStatus mf_world_save(const MfWorld *world,
                       MfEncoding encoding,
                       uint8_t *bytes,
                       size_t capacity,
                       size_t *length);

// The same, with named bytes of the host's own in the save, under the same checksum.
MfStatus mf_world_save_with(const MfWorld *world,
                            MfEncoding encoding,
                            const MfSource *attachments,
                            size_t count,
                            uint8_t *bytes,
                            size_t capacity,
                            size_t *length);

// What a world's save has attached under a name. If nothing, that is `MF_ERROR_NAME`.
MfStatus mf_save_attachment(const uint8_t *save,
                            size_t save_length,
                            const char *name,
                            uint8_t *bytes,
                            size_t capacity,
                            size_t *length);

// Becomes the saved world, under this one's rules, which may have been patched since. A failure
// changes nothing.
//
// Callbacks and event settings stay. Buffered events are discarded and every handle goes stale, but
// entities keep their keys and indices.
MfStatus mf_world_load(MfWorld *world,
                       const uint8_t *bytes,
                       size_t length,
                       MfOnMisfit on_misfit);

// After a load, the new handle for an entity of the world that was saved. One that came after the
// save is `MF_REFUSED_STALE`.
MfStatus mf_world_loaded_entity(const MfWorld *world, MfEntity saved, MfEntity *now);

// The same for an instance.
MfStatus mf_world_loaded_instance(const MfWorld *world, MfInstance saved, MfInstance *now);

// The same for a use.
MfStatus mf_world_loaded_lifecycle(const MfWorld *world,
                                   MfLifecycle saved,
                                   MfLifecycle *now);

// The same for a payload.
MfStatus mf_world_loaded_payload(const MfWorld *world, MfPayload saved, MfPayload *now);

// The same for a ticket.
MfStatus mf_world_loaded_ticket(const MfWorld *world, MfTicket saved, MfTicket *now);

// Changes the rules of a running world. A failure changes nothing.
//
// Handles, callbacks, event settings and unread events stay. So do IDs, but one whose definition is
// gone is refused as unknown.
MfStatus mf_world_reload_rules(MfWorld *world, const MfRules *rules, MfOnMisfit on_misfit);

// The same, and then it brings changed defaults, template values, tags, abilities and effects to the
// entities that exist, keeping what play has changed. This is the call for a hot reload.
MfStatus mf_world_retune(MfWorld *world,
                         const MfRules *rules,
                         MfOnMisfit on_misfit);

// What the last successful load, change of rules or direct restore left out because the rules have
// no place for it, and then what their limits clipped, one thing a line. The length counts the NUL,
// so it is 1 if there was nothing.
MfStatus mf_world_dropped(const MfWorld *world,
                          char *text,
                          size_t capacity,
                          size_t *length);

// One entity's state, which can be restored in any world at any time. `format` is 0 for all of it;
// an older one, from 1, leaves out the later sections.
MfStatus mf_entity_snapshot(const MfWorld *world,
                            MfEntity entity,
                            uint32_t format,
                            MfEncoding encoding,
                            uint8_t *bytes,
                            size_t capacity,
                            size_t *length);

// One entity's base values alone.
MfStatus mf_entity_snapshot_attributes(const MfWorld *world,
                                       MfEntity entity,
                                       MfEncoding encoding,
                                       uint8_t *bytes,
                                       size_t capacity,
                                       size_t *length);

// Restores a snapshot now, running no action or trigger. A refusal changes nothing.
MfStatus mf_world_restore(MfWorld *world, const MfRestore *restore);

// The status that `mf_world_restore` would give. It changes nothing.
MfStatus mf_world_can_restore(const MfWorld *world, const MfRestore *restore);

// Queues a restore for the next pass, where it is judged. `ticket` may be null.
MfStatus mf_world_queue_restore(MfWorld *world, const MfRestore *restore, MfTicket *ticket);

// Checks a save or a snapshot, and says what it is.
MfStatus mf_save_info(const uint8_t *bytes, size_t length, MfSaveInfo *info);

// Replaces a file, so that a crash or a full disk leaves either the old contents or the new.
MfStatus mf_write_file(const char *path, const uint8_t *bytes, size_t length);

// A server with no clients. It holds no world, but must be given the same one in every call.
MfStatus mf_server_create(const MfServerOptions *options, MfServer **server);

// Frees a server. Null is allowed.
MfStatus mf_server_destroy(MfServer *server);

// Adds a client, which sees nothing yet. Its other end must be a new replica.
MfStatus mf_server_connect(MfServer *server, MfClientId client);

// Forgets a client and its waiting requests. Its entities stay in the world, with no owner.
MfStatus mf_server_disconnect(MfServer *server, MfWorld *world, MfClientId client);

// The clients, in the order in which they connected.
MfStatus mf_server_clients(const MfServer *server,
                           MfClientId *clients,
                           size_t capacity,
                           size_t *count);

// Sets the entities that a client sees, besides those that it owns. Stale handles are skipped.
MfStatus mf_server_set_interest(MfServer *server,
                                MfWorld *world,
                                MfClientId client,
                                const MfEntity *entities,
                                size_t count);

// When a packet cannot hold all changes, they go in the order of their weight times their wait. It is 1 at first,
// and at most 65,535.
MfStatus mf_server_set_priority(MfServer *server,
                                MfClientId client,
                                MfEntity entity,
                                uint32_t weight);

// Gives an entity to a client, or with zero to nobody. Its owner always sees it, is sent what the rules keep
// to an `owner`, and may ask it to use abilities.
MfStatus mf_server_set_owner(MfServer *server,
                             MfWorld *world,
                             MfEntity entity,
                             MfClientId owner);

// The client that owns an entity, or zero.
MfStatus mf_server_owner(const MfServer *server, MfEntity entity, MfClientId *owner);

// Puts a client in a team, or with zero in none. The entities that it owns go with it.
MfStatus mf_server_set_client_team(MfServer *server,
                                   MfWorld *world,
                                   MfClientId client,
                                   MfTeamId team);

// Puts an entity in a team, whoever owns it. With zero it is in its owner's, as at first.
MfStatus mf_server_set_entity_team(MfServer *server,
                                   MfWorld *world,
                                   MfEntity entity,
                                   MfTeamId team);

// Whether a client has acknowledged an entity's latest state. A loading screen can wait for it.
MfStatus mf_server_is_acknowledged(const MfServer *server,
                                   MfClientId client,
                                   MfEntity entity,
                                   MfBool *acknowledged);

// Takes in a client's packet, whose requests wait for the next update. A bad one is an `MF_REFUSED_PACKET_*`,
// and changes nothing.
MfStatus mf_server_receive(MfServer *server,
                           MfClientId client,
                           const uint8_t *bytes,
                           size_t length);

// Carries out the clients' requests. Call it once a frame, after the world has advanced, with the real time
// since the last call. With a null `check`, all are allowed with their default inputs.
//
// A use that `check` makes invalid is denied, and the status is then the first such mistake.
MfStatus mf_server_update(MfServer *server,
                          MfWorld *world,
                          MfTime elapsed,
                          MfUseCheck check,
                          void *user);

// Makes a client's next packet, for an unreliable channel. `capacity` is its budget, and what does not fit waits.
// Call it about 20 times a second, whether or not anything has changed.
MfStatus mf_server_send(MfServer *server,
                        MfWorld *world,
                        MfClientId client,
                        uint8_t *bytes,
                        size_t capacity,
                        size_t *length);

// Why this thread's last failed call failed, or an empty string. It is never null, and is valid
// until the thread's next failed call.
const char *mf_last_error(void);

// The `MF_ABI_VERSION` that the library was built with.
uint32_t mf_abi_version(void);

// Given `MF_ABI_VERSION`, checks that the library has the header's major version and is no older.
MfStatus mf_abi_check(uint32_t version);

// The number nearest to a double. NaN and what does not fit are errors.
MfStatus mf_number_from_double(double value, MfNumber *number);

// A number as a double, for display.
double mf_number_to_double(MfNumber number);

// The flick nearest to some seconds. NaN, a negative time and one that does not fit are errors.
MfStatus mf_time_from_seconds(double seconds, MfTime *time);

// A time as seconds, for display.
double mf_time_to_seconds(MfTime time);

// An empty world at time zero, whose randomness all comes from `seed`.
MfStatus mf_world_create(const MfRules *rules, uint64_t seed, MfWorld **world);

// Frees a world, even a poisoned one, and calls no callback but a recording's writer and an `MfRelease`.
// Null is allowed. From one of the world's own callbacks it fails with `MF_ERROR_IN_USE`.
MfStatus mf_world_destroy(MfWorld *world);

// The ID of a tag, label, cue, input or area, whether or not the rules mention it. A new one belongs
// to this world alone, and is kept until its rules are changed.
MfStatus mf_world_intern(MfWorld *world,
                         MfKind kind,
                         const char *name,
                         MfId *id);

// The name behind an ID of any kind. The length counts its NUL.
MfStatus mf_world_name(const MfWorld *world,
                       MfId id,
                       char *text,
                       size_t capacity,
                       size_t *length);

// As `mf_world_intern`, but it gives zero for a name that neither the rules nor the host have used.
MfStatus mf_world_find_name(const MfWorld *world, MfKind kind, const char *name, MfId *id);

// The rules that a world has now, as an object of their own to destroy.
MfStatus mf_world_rules(const MfWorld *world, MfRules **rules);

// Starts the generator again, as a new world's. After a rollback, it plays the same moment with other luck.
MfStatus mf_world_reseed(MfWorld *world,
                         uint64_t seed);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MASSFORGE_H */
