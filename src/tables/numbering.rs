//! The numbers by which saves and checksums know sequences and ticks. Serials and tick counts go on
//! through a load, so they differ between peers. These numbers do not.

#[derive(Clone, Copy, Default)]
pub(crate) struct Numbering {
    serial_offset: u64,
    tick_offset: u64,
}

impl Numbering {
    /// The numbering of a loaded game. Its serials follow `last_serial`, so that no id from before the
    /// load names a loaded sequence.
    pub fn after_load(last_serial: u64, ticks: u64, saved_ticks: u64) -> Self {
        Self { serial_offset: last_serial, tick_offset: saved_ticks.wrapping_sub(ticks) }
    }

    pub fn number_of(self, serial: u64) -> u64 {
        serial.wrapping_sub(self.serial_offset)
    }

    pub fn serial_of(self, number: u64) -> u64 {
        self.serial_offset + number
    }

    pub fn number_of_tick(self, ticks: u64) -> u64 {
        ticks.wrapping_add(self.tick_offset)
    }
}
