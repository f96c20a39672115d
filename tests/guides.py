"""Steps through the guide strip, for the browser tests of lessons, drills and classes."""


def at_full_speed(tab):
    """The run on screen is paused first, so that it does not race on until the guide opens another."""
    tab.send("pause")
    tab.send("set_speed", speed="max")


def start(tab, name):
    at_full_speed(tab)
    tab.button("Lessons").click()
    tab.page.locator(f'[data-lesson="{name}"]').click()
    reach(tab, "predict")


def reach(tab, phase):
    tab.until(f"document.body.dataset.phase === '{phase}'")


def guide(tab):
    return tab.page.get_by_role("region", name="Guide")


def revealed(tab, position):
    title = "document.querySelector('.lesson-top')?.textContent"
    tab.until(f"{title}?.includes('· {position + 1} of') && document.body.dataset.phase === 'reveal'")
    return tab.page.get_by_test_id("lesson-text").inner_text()


def reload(tab):
    tab.page.reload()
    tab.ready()


def load_lesson_file(tab, file):
    """The button is there only once the gallery has opened, while its hidden input would take a file sooner."""
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Load a lesson file…").click()
    chooser.value.set_files(file)
