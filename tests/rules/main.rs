//! The contract in `docs/rules.md`, tested through the public API. A name that begins with a label,
//! such as `t3_`, belongs to that rule. Frames are 1/60 s and are numbered from 1.

mod clocks;
mod combinators;
mod conditions;
mod defers;
mod depth;
mod endings;
mod entity_clocks;
mod fixed_step;
mod foreign;
mod frames;
mod guards;
mod inspector;
mod inspector_table;
mod misuse;
mod order;
mod owners;
mod panics;
mod phases;
mod problems;
mod signals;
mod slots;
mod starting;
mod storage;
mod support;
mod suspension;
mod time;
mod timer_controls;
mod timer_handlers;
mod timer_runs;
mod timers;
mod tokens;
mod traits;
mod watchdog;
mod watches;
