"""Looking: the real window under Xvfb, judged by its pixels."""

import os
import subprocess
from pathlib import Path

import imagecodecs
import nrrd
import numpy as np
import pytest
import tifffile
from desktop import MIDDLE, RIGHT, SIDEBAR, STATUS, WHEEL_DOWN, WHEEL_UP
from viewing import ALERT, BACKDROP, GREEN, ORANGE, SIDE, SIZE, SKY, VERMILION, YELLOW, at, matches, save

GREY = at(64, 64)


@pytest.fixture
def stack(stackseg):
    """White at the top left and black at the top right, so the window is 0 to 255. The rest tells the section."""
    pixels = np.zeros((12, SIDE, SIDE), np.uint8) + np.arange(100, 220, 10, np.uint8)[:, None, None]
    pixels[:, :16, :32], pixels[:, :16, -16:] = 255, 0
    save("stack.tif", pixels)
    return pixels


def bands(*values, dtype=np.uint8):
    """A stack of upright bands of equal width."""
    return np.tile(np.repeat(np.array(values, dtype), SIDE // len(values)), (12, SIDE, 1))


def extent(mask):
    rows, columns = np.nonzero(mask)
    return (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1) if mask.any() else None


def scale_bar(window):
    return matches(window.panes()[-21], 255, 0).sum()


def test_pixels_are_shown_the_right_way_up(view, stackseg):
    pixels = np.random.default_rng(0).choice(np.uint8([0, 80, 170, 255]), (1, SIDE, SIDE))
    with view(save("noise.tif", pixels)) as window:
        expected = np.kron(pixels[0], np.ones((4, 4)))[..., None]
        assert np.abs(window.panes() - expected)[:450].max() <= 1  # Above the scale bar.


def test_axes_that_run_left_and_up_are_flipped_as_slicer_does(view, stack):
    nrrd.write("flipped.nrrd", stack.T, {"space": "left-posterior-superior", "space directions": np.diag([-2, -2, 5])})
    with view("flipped.nrrd") as window:
        window.expect({at(100, 114): 255, at(4, 120): 0, at(4, 4): 100})


def test_proportions_and_scale_bar_are_true(view, stack):
    with view(save("wide.tif", stack, (8, 4, 40))) as window:
        assert extent(matches(window.panes()[:400], 255)) == (0, 128, 128, 32)
        assert scale_bar(window) == 100  # 200 nm at 2 nm a pixel.


def test_wheel_keys_and_slider_page(view, stack):
    with view("stack.tif", "--section", 2) as window:
        window.expect({GREY: 120})
        for button, grey in ((WHEEL_DOWN, 130), (WHEEL_DOWN, 140), (WHEEL_UP, 130)):
            window.drag(at(20, 40), button=button)
            window.expect({GREY: grey})
        for keys, grey in ((["Down"], 140), (["End", "Down"], 210), (["Prior"], 110), (["Home", "Up"], 100)):
            window.keys(*keys)
            window.expect({GREY: grey})
        window.slide("section", 5 / 11)
        window.expect({GREY: 150})
        window.wait(lambda: "z 5 " in window.title())


def test_pan_zoom_and_fit(view, stack):
    with view("stack.tif") as window:
        window.drag(at(40, 40), at(45, 42), at(50, 45))
        window.wait(lambda: extent(matches(window.panes()[:400], 255)) == (40, 20, 128, 64))
        window.drag(at(50, 45), at(40, 40), button=MIDDLE)
        with window.control():
            for _ in range(4):
                window.drag((SIDEBAR, 0), button=WHEEL_UP)
        window.wait(lambda: extent(matches(window.panes()[:400], 255)) == (0, 0, 256, 128))
        assert scale_bar(window) == 100  # 50 nm.
        window.keys("f")
        window.wait(lambda: extent(matches(window.panes()[:400], 255)) == (0, 0, 128, 64))


def test_window_and_level(view, stack):
    with view(save("deep.tif", stack.astype(np.uint16) * 4 + 1000)) as window:
        window.expect({GREY: 100})
        window.drag((300, 300), (550, 300), button=RIGHT)
        window.expect({GREY: 127.5 + 2 * (100 - 127.5)})
        window.keys("a")
        window.drag((300, 300), (300, 250), button=RIGHT)
        window.expect({GREY: 100 + 255 / 5})


def test_a_large_section_is_averaged_down_and_a_resized_window_is_filled(view, stackseg):
    pixels = np.zeros((1, 2048, 2048), np.uint8)
    pixels[:, :, ::4], pixels[:, :256, :256], pixels[:, :256, -256:] = 200, 255, 0
    with view(save("large.tif", pixels)) as window:
        window.expect({GREY: 50, at(15, 15): 255, at(16, 16): 50})
        window.window.configure(width=SIDEBAR + 256, height=256 + STATUS)
        window.wait(lambda: extent(matches(window.panes()[:200], 255)) == (0, 0, 32, 32))


def test_colour_images_keep_their_colours(view, stackseg):
    tifffile.imwrite("colour.tif", np.dstack([bands(255, 0)[0], bands(0, 0)[0], bands(0, 255)[0]]))
    with view("colour.tif") as window:
        window.expect({at(10, 60): (255, 0, 0), at(100, 60): (0, 0, 255)})


def test_value_under_the_cursor_and_help(view, stack):
    with view("stack.tif", "--labels", save("labels.tif", bands(7, 0))) as window:
        status = window.pixels()[-STATUS:]
        window.move(at(3, 9))
        window.wait(lambda: (window.pixels()[-STATUS:] != status).any())
        window.keys("i")
        window.wait_for_text("x 3, y 9, z 0     value 255     label 7")
        window.keys("h")
        window.wait(lambda: 0.5 < matches(window.panes()[100:400, 50:400], 45, 5).mean() < 0.95)  # Lettered.
        window.keys("Escape")
        window.expect({at(100, 60): 100})


def test_probability_follows_opacity_and_threshold(view, stack):
    with view("stack.tif", "--probability", save("p.tif", bands(255, 64))) as window:
        high, low = at(20, 60), at(100, 60)
        window.expect({high: (np.array(ORANGE) + 100) / 2, low: 100})
        window.slide("opacity", 1)
        window.expect({high: ORANGE, low: 100})
        window.slide("threshold", 0.2)
        window.expect({low: np.array(ORANGE) / 4 + 75})
        window.keys("space")
        window.expect({high: 100, low: 100})


def test_each_overlay_and_its_legend(view, stack):
    maps = np.stack([bands(255, 0, 60, 0), bands(0, 255, 60, 255)], 1)
    tifffile.imwrite("maps.tif", maps, imagej=True, metadata={"axes": "ZCYX"})
    files = ["--labels", save("l.tif", bands(1, 2, 3, 0)), "--cells", save("c.tif", bands(1, 10, 0, 0))]
    with view("stack.tif", *files, "--membership", "maps.tif", "--typicality", "maps.tif") as window:
        points = [at(x, 60) for x in (16, 48, 80, 112)]
        window.slide("opacity", 1)
        window.expect(dict(zip(points, [ORANGE, SKY, GREEN, 100], strict=True)))
        assert all(matches(window.pixels()[340:, :SIDEBAR], colour).sum() > 100 for colour in (ORANGE, SKY))
        window.keys("c", "l")
        window.expect(dict(zip(points, [100, SKY, 100, 100], strict=True)))
        window.keys("l", "o")
        window.expect({points[0]: ORANGE, at(32, 60): BACKDROP, points[1]: ORANGE, points[2]: 100})
        window.keys("o")
        window.expect(dict(zip(points, [ORANGE, SKY, 100, SKY], strict=True)))
        window.slide("threshold", 0.1)
        window.keys("o")
        window.wait(lambda: "z 0" in window.title() and not matches(window.pixels()[points[2][::-1]], 100))
        window.keys("o")
        window.expect(dict.fromkeys(points, 100))


@pytest.mark.parametrize(
    ("kind", "result", "truth", "options"),
    [
        ("probability", (200, 200, 9, 9), (0, 255, 0, 255), ["--foreground", 0]),
        ("labels", (255, 255, 0, 0), (0, 255, 0, 255), ["--foreground", 0]),
        ("labels", (3, 3, 1, 2), (3, 1, 3, 2), ["--class", 3]),
        ("labels", (0, 0, 1, 2), (0, 1, 0, 2), ["--foreground", 0]),
    ],
)
def test_hits_misses_and_false_alarms(view, stack, kind, result, truth, options):
    truth = bands(*truth)
    truth[:, 80:] = 9
    files = [f"--{kind}", save("r.tif", bands(*result)), "--truth", save("t.tif", truth), "--unlabelled", 9]
    with view("stack.tif", *files, *options, "--overlay", f"{kind}-errors") as window:
        window.slide("opacity", 1)
        window.expect({at(16, 60): SKY, at(48, 60): YELLOW, at(80, 60): VERMILION, at(112, 60): 100, at(48, 90): 100})


def test_orthogonal_sections_and_surface(view, stack):
    labels = np.zeros_like(stack)
    labels[:3, 24:48, 16:40], labels[:, 90:120, 90:120] = 1, 2
    with view(save("s.tif", stack, (4, 4, 20)), "--labels", save("l.tif", labels)) as window:
        window.slide("opacity", 1)
        window.keys("x")
        # The section has 316 pixels, and each side plane 192, of which the stack's depth takes 148.
        xz, yz, corner = np.s_[320:, :316], np.s_[:316, 320:], np.s_[345:, 320:]
        window.expect({(SIDEBAR + 200, 320 + 30): 100, (SIDEBAR + 200, 320 + 165): 210})
        window.expect({(SIDEBAR + 320 + 26, 200): 100, (SIDEBAR + 320 + 165, 200): 210})
        assert not matches(window.panes()[xz], ORANGE).any()
        window.drag((SIDEBAR + 70, 90))
        window.wait(lambda: matches(window.panes()[xz], ORANGE).any() and matches(window.panes()[yz], ORANGE).any())
        assert np.allclose(extent(matches(window.panes()[xz], ORANGE)), (40, 22, 59, 37), atol=2)
        assert np.allclose(extent(matches(window.panes()[yz], ORANGE)), (22, 59, 37, 59), atol=2)

        def surface(sign):
            """Where it is redder than blue, or the reverse."""
            pixels = window.panes()[corner]
            return np.argwhere(sign * (pixels[..., 0] - pixels[..., 2]) > 40)

        window.keys("v")
        window.wait(lambda: len(surface(1)) > 200)
        first = surface(1).mean(0)
        window.keys("c")
        window.wait(lambda: len(surface(-1)) > 200 and len(surface(1)) == 0)
        second = surface(-1).mean(0)
        assert (second - first > 30).all()  # Lower and further right, as in the section.
        window.drag((SIDEBAR + 330, 400), (SIDEBAR + 500, 400))
        window.wait(lambda: np.abs(surface(-1).mean(0) - second).max() > 10)


def test_the_surface_shows_all_objects_in_their_colours_or_one_alone(view, stack):
    ids = np.zeros_like(stack)
    ids[:3, 24:48, 16:40], ids[:, 90:120, 90:120] = 1, 2
    with view(save("s.tif", stack, (4, 4, 20)), "--cells", save("c.tif", ids), "--surface") as window:

        def shown():
            pixels = window.panes()[345:, 320:]
            return [np.count_nonzero(sign * (pixels[..., 0] - pixels[..., 2]) > 40) > 200 for sign in (1, -1)]

        window.wait(lambda: all(shown()))
        window.keys("l")
        window.wait(lambda: not all(shown()))


def test_a_file_that_fails_later_is_reported_in_the_window(view, stack):
    labels = bands(1, 2, dtype=np.float32)
    labels[1] = 0.5
    with view("stack.tif", "--labels", save("l.tif", labels)) as window:
        window.keys("Down")
        window.expect({(SIDEBAR + 2, 2): ALERT, GREY: 110})


def run_without_display(stackseg, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    command = [stackseg.path.with_name("stackseg-view"), *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def test_a_screenshot_is_what_the_window_shows(view, stack, stackseg):
    arguments = ["stack.tif", "--labels", save("l.tif", bands(1, 2)), "--section", 3]
    assert (
        run_without_display(
            stackseg, *arguments, "--size", SIZE, "--screenshot", "out.png", "--whole-window"
        ).returncode
        == 0
    )
    with view(*arguments) as window:
        window.move((2, 2))
        window.wait(lambda: (window.pixels() == imagecodecs.imread("out.png")).all())
        window.keys("q")
        assert window.process.wait(60) == 0
    assert sorted(path.name for path in Path().iterdir()) == ["l.tif", "out.png", "stack.tif"]


def test_a_figure_has_nothing_but_the_image_its_overlay_and_a_scale_bar(stackseg, stack):
    save("wide.tif", stack[:, :64])
    arguments = ["wide.tif", "--uncertainty", save("u.tif", bands(255, 0)[:, :64]), "--section", 3, "--overwrite"]
    assert run_without_display(stackseg, *arguments, "--screenshot", "out.png").returncode == 0
    figure = imagecodecs.imread("out.png").astype(int)
    assert figure.shape == (640, 1280, 3) and matches(figure[-21], 255, 0).sum() == 250  # 100 nm.
    assert matches(figure[160:, :640], (192, 65, 192)).all() and matches(figure[160:590, 640:], 130).all()

    assert run_without_display(stackseg, *arguments, "--orthogonal", "--screenshot", "out.png").returncode == 0
    planes = imagecodecs.imread("out.png").astype(int)
    assert planes.shape == (1030, 1670, 3) and matches(planes[644:, 1284:], BACKDROP).all()  # Where 3D would be.
    assert (planes[:640, :1280] == figure).all()  # No crosshair, and no caption.


def test_a_figure_includes_the_surface(stackseg, stack, display):
    labels = np.zeros_like(stack)
    labels[2:9, 30:90, 30:90] = 1
    command = [stackseg.path.with_name("stackseg-view"), "stack.tif", "--labels", save("l.tif", labels), "--surface"]
    subprocess.run([*command, "--screenshot", "out.png"], env=os.environ | {"DISPLAY": display}, check=True)
    corner = imagecodecs.imread("out.png").astype(int)[1284:, 1284:]
    assert np.mean(corner[..., 0] - corner[..., 2] > 40) > 0.03


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "no display"),
        ("--labels small.tif", "must be of one size"),
        ("--probability other.tif --truth other.tif", "--foreground"),
        ("--overlay cells", "no --overlay cells"),
        ("--section 12", "from 0 to 11"),
        ("--model other.tif", "other.tif"),
        ("--strokes stack.tif", "both an input and an output"),
        ("--strokes s.jpg", ".seg.nrrd"),
        ("--screenshot other.tif", "--overwrite"),
        ("--save-model other.tif", "--overwrite"),
    ],
)
def test_bad_input_gets_one_line(stack, stackseg, arguments, cause):
    save("small.tif", stack[:2])
    save("other.tif", stack)
    result = run_without_display(stackseg, "stack.tif", *arguments.split())
    assert result.returncode in (1, 2) and cause in result.stderr and result.stderr.count("\n") == 1
