//! Runs the steps in order, and makes their checks.

use massforge::spec::Value;
use massforge::{Command, Number, Time, World};

use super::observer::{Check, Finding};
use super::state::Runner;
use crate::error::Error;
use crate::scenario::{Answer, ExpectStep, Op, Probe, Step};

impl<'a> Runner<'a> {
    /// Runs every step. A failed check does not stop it.
    ///
    /// # Errors
    /// If a step overflows the clock or the world.
    pub fn play(&mut self) -> Result<(), Error> {
        self.steps(&self.scenario.steps)
    }

    /// The value of a formula now.
    ///
    /// # Errors
    /// If it was made for another scenario, or the play has not reached its end.
    pub fn evaluate(&mut self, probe: &Probe) -> Result<Number, Error> {
        self.value(&probe.0)
    }

    fn value(&mut self, formula: &Value) -> Result<Number, Error> {
        let formula = self.formula(formula)?;
        self.world.evaluate(&formula, None, None).map_err(Error::new)
    }

    pub(super) fn steps(&mut self, steps: &'a [Step]) -> Result<(), Error> {
        for step in steps {
            self.tell(|observer, scene| observer.step_begun(scene, step));
            let answer = self.step(step)?;
            if let Some(expected) = step.outcome {
                self.check(Check { step, finding: Finding::Outcome { answer, expected } });
            }
            self.disturb_after(step)?;
            self.replicate(step, Time::ZERO);
            self.tell(|observer, scene| observer.step_ended(scene, step));
        }
        Ok(())
    }

    fn step(&mut self, step: &'a Step) -> Result<Answer, Error> {
        match &step.op {
            Op::Act(act) => return self.act(act),
            Op::Use(usage) => return self.use_ability(usage),
            Op::Spawn(spawn) => return self.spawn(step, spawn),
            Op::SummonsOf(summons) => self.name_summons(summons),
            Op::OnEach(each) => return self.on_each(&each.crowd, each.command),
            Op::Vanish(name) => self.vanish(name)?,
            Op::Time(time) => self.pass_time(step, time)?,
            Op::Fight(fight) => self.fight(step, fight)?,
            Op::Command(command) => return self.execute([Command::clone(command)]),
            Op::Repeat { times, steps } => (0..*times).try_for_each(|_| {
                self.tell(|observer, scene| observer.progress(scene));
                self.steps(steps)
            })?,
            Op::Travel(edition) => {
                self.edition = edition.as_deref().unwrap_or(self.edition);
                let rules = self.edition.rules.as_ref().unwrap_or(&self.scenario.rules);
                self.move_to(World::new(rules, self.seed));
            }
            Op::Save(save) => self.save(step, save)?,
            Op::SaveAttributes(save) => self.save_attributes(step, save)?,
            Op::Restore(restore) => return self.restore(step, restore),
            Op::Reload => self.reload().map_err(|error| self.scenario.error(step, error))?,
            Op::Patch(patch) => self.patch(step, patch)?,
            Op::Checkpoint(name) => self.checkpoint(name).map_err(Error::new)?,
            Op::Rollback(name) => self.rollback(name)?,
            Op::Expect(expect) => self.expect(step, expect)?,
        }
        Ok(Answer(Ok(())))
    }

    fn expect(&mut self, step: &Step, ExpectStep { expect, is }: &ExpectStep) -> Result<(), Error> {
        let value = self.value(expect)?;
        let finding = Finding::Formula { formula: expect, value, expected: *is };
        self.check(Check { step, finding });
        Ok(())
    }

    fn check(&mut self, check: Check<'_>) {
        self.checks += 1;
        self.failed += u64::from(!check.held());
        self.tell(|observer, scene| observer.check(scene, &check));
    }
}
