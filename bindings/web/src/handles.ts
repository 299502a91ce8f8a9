declare const kind: unique symbol;
/** Handles compare with `===` and can key a `Map`. They mean nothing outside their world. */
type Handle<Kind> = bigint & { readonly [kind]: Kind };

/** An entity of one world. It is stale once that is despawned. */
export type Entity = Handle<"entity">;
/** A queued request. */
export type Ticket = Handle<"ticket">;
/** One instance of a lasting effect. */
export type InstanceHandle = Handle<"instance">;
/** One use of an ability, from its beginning to its end. */
export type Lifecycle = Handle<"lifecycle">;
/** A launched effect, which the game delivers when its projectile hits. */
export type Payload = Handle<"payload">;
