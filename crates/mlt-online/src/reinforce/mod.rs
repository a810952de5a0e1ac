//! Learning to act in a process whose transitions are not known. Rewards lie in `[0, 1]`.
//!
//! [`plan`] samples a [`Generative`] model anywhere it likes, and certifies its policy. An [`Agent`] must travel
//! through an [`Environment`]: [`QLearning`] wanders, and [`RMax`] seeks out what it does not know. [`Gaps`] counts an
//! agent's poor steps where the optimal values are known. A [`Simulator`] makes an [`Mdp`](crate::mdp::Mdp) a
//! generative model, and a [`Walk`] makes any generative model an environment.

mod agent;
mod environment;
mod gaps;
mod planning;
mod q_learning;
mod r_max;
#[cfg(test)]
mod tests;

pub use agent::Agent;
pub use environment::{Environment, Generative, Simulator, Step, Walk, river};
pub use gaps::Gaps;
pub use planning::{Plan, plan};
pub use q_learning::QLearning;
pub use r_max::RMax;
