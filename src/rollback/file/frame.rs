//! The bytes around a saved game. They are the same in every version, so that any release can tell
//! damage from a newer format.
//!
//! ```text
//! "hecswait", version (u32), length of the whole (u32), body, CRC-32 of all before it (u32)
//! ```

use crate::{
    api::save::VERSION,
    durable::error::{Error, ErrorKind},
};

const MAGIC: &[u8; 8] = b"hecswait";
const HEADER: usize = MAGIC.len() + 8;
const MAX_BYTES: usize = 1 << 30;

/// `save_game` came with this version of the format.
const FIRST_VERSION: u32 = 3;

fn refuse_length(length: usize) -> Result<(), Error> {
    if length <= MAX_BYTES {
        return Ok(());
    }
    let text = format!("the save takes {length} bytes, and the limit is 1 GiB");
    Err(Error::new(ErrorKind::TooLarge, text))
}

/// `write_body` appends to what it is given.
pub(super) fn wrap(write_body: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Result<Vec<u8>, Error> {
    let mut file = write_body(vec![0; HEADER]);
    let length = file.len() + 4;
    refuse_length(length)?;
    let header = [&MAGIC[..], &VERSION.to_le_bytes(), &(length as u32).to_le_bytes()].concat();
    file[..HEADER].copy_from_slice(&header);
    file.extend(crc32fast::hash(&file).to_le_bytes());
    Ok(file)
}

/// Returns the version and the body.
pub(super) fn unwrap(file: &[u8]) -> Result<(u32, &[u8]), Error> {
    refuse_length(file.len())?;
    if !file.starts_with(&MAGIC[..file.len().min(MAGIC.len())]) {
        return Err(Error::damaged(
            "it does not begin as those of `save_game` do. If `save` wrote it, read it with `load`",
        ));
    }
    let number_at = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?));
    if file.len() < HEADER + 4 || number_at(MAGIC.len() + 4) != Some(file.len() as u32) {
        let length = file.len();
        return Err(Error::damaged(format!(
            "it is cut short, or has bytes after its end: {length} were given"
        )));
    }
    let checked = &file[..file.len() - 4];
    if number_at(checked.len()) != Some(crc32fast::hash(checked)) {
        return Err(Error::damaged("it does not match its checksum"));
    }
    match number_at(MAGIC.len()).unwrap_or(0) {
        version @ FIRST_VERSION..=VERSION => Ok((version, &checked[HEADER..])),
        version @ ..FIRST_VERSION => {
            Err(Error::damaged(format!("no such file has version {version}")))
        }
        version => Err(Error::new(
            ErrorKind::NewerFormat,
            format!(
                "the save has format version {version}, and this build reads only up to {VERSION}"
            ),
        )),
    }
}
