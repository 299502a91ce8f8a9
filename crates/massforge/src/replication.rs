//! What a network layer needs of the engine. Games use the `massforge-net` crate, which is built on it.
//!
//! A server [watches](crate::World::watch) the entities that its clients see, and takes an
//! [image](crate::World::image) of each that has changed. An image is a sorted list of [`Word`]s, and
//! holds only what one client may know. A client shows images in a [`Mirror`], whose world answers the
//! usual queries. Images are not a stored format: both ends need the same release and the same
//! [rules](crate::Rules::digest).
//!
//! ```
//! use massforge::replication::{Alias, Mirror, Sight};
//! use massforge::{Number, Rules, Visibility, World};
//!
//! let rules = Rules::from_toml(r#"
//!     attributes = { health = {}, gold.visibility = "owner" }
//!     templates.orc.attributes = { health = 80, gold = 12 }
//! "#)?;
//! let mut world = World::new(&rules, 0);
//! let orc = world.spawn(rules.template("orc")?)?;
//! let sight = Sight { alias: Alias { index: 0, serial: 1 }, audience: Visibility::Everyone };
//! let mut image = Vec::new();
//! world.image(orc, |_| Some(sight), &mut image);
//!
//! let mut mirror = Mirror::new(&rules);
//! let orc = mirror.show(sight.alias, &image)?;
//! assert_eq!(mirror.world().attribute(orc, rules.attribute("health")?), Some(Number::from(80)));
//! assert_eq!(mirror.world().attribute(orc, rules.attribute("gold")?), Some(Number::ZERO));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use crate::image::{Alias, BadImage, Key, Sight, Unit, Word};
pub use crate::world::{Forecast, Intent, Mirror, Watch};
