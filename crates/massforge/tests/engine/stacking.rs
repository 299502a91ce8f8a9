//! The promise: no stacking policy loses a pulse, a stack or time that it should keep.

use crate::game::Game;

#[test]
fn stacks_with_their_own_timers_ignore_the_duration_policy() {
    let mut game = Game::new(
        r#"effects.bleed = { duration = "4s", stacking = { limit = 3, expiry = "each", duration = "replace" } }"#,
    );
    let [unit] = game.units();
    let [first, second] = [(); 2].map(|()| game.apply("bleed", unit).instance);
    assert_eq!((first, game.stacks(unit, game.effect("bleed"))), (second, 2));
}
