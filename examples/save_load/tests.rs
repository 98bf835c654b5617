use std::process::Command;

use super::*;

/// Set for the second process, which is this test again: the folder with the save.
const FOLDER: &str = "SAVE_LOAD_FOLDER";

#[test]
fn a_new_process_finishes_the_fight_as_if_never_interrupted() -> Result<(), Box<dyn Error>> {
    if let Some(folder) = env::var_os(FOLDER) {
        let folder = Path::new(&folder);
        let events = load_and_play(&folder.join("fight.save"))?;
        return Ok(fs::write(folder.join("events.txt"), events.join("\n"))?);
    }

    let folder = tempfile::tempdir()?;
    let before = play_and_save(SAVE_FRAME, &folder.path().join("fight.save"))?;
    let second_process = Command::new(env::current_exe()?)
        .arg("a_new_process_finishes_the_fight")
        .env(FOLDER, folder.path())
        .output()?;
    assert!(second_process.status.success(), "{second_process:?}");
    let after = fs::read_to_string(folder.path().join("events.txt"))?;
    let after: Vec<_> = after.lines().map(String::from).collect();

    assert_eq!(before[before.len() - 1], "frame 202: ring of fire 2 of 4");
    assert_eq!(after[0], "frame 210: ring of fire 3 of 4");
    assert_eq!([before, after].concat(), whole_fight());
    Ok(())
}

#[test]
fn the_fight_can_be_saved_on_any_frame() -> Result<(), Box<dyn Error>> {
    let (file, expected) = (tempfile::NamedTempFile::new()?, whole_fight());
    for frame in 0..=LAST_FRAME {
        let halves = [play_and_save(frame, file.path())?, load_and_play(file.path())?];
        assert_eq!(halves.concat(), expected, "saved on frame {frame}");
    }
    Ok(())
}
