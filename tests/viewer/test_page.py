"""The page, driven in headless Chromium."""

import pytest
from playwright.sync_api import expect

from tests.helpers import netwright
from tests.viewer.browser import CHROMIUM, browser_tab
from tests.viewer.models import CLASSIFIER, NAMES, PLACED, REGIONS, save_named_model


@pytest.fixture(scope="module")
def tab():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with browser_tab() as tab:
        yield tab


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    path = tmp_path_factory.mktemp("view") / "classifier.html"
    passes = "fold-batch-norm,fuse-silu,fuse-hard-swish,fuse-layer-norm,select-kernels"
    assert netwright("view", CLASSIFIER, "-p", passes, "-o", path) == (0, "", "")
    return path


@pytest.fixture
def visit(tab):
    """Opens a file. The test fails if that asks for anything else, logs anything or opens a dialog."""
    events, expected = [], []
    listeners = {
        "request": lambda request: events.append(request.url),
        "console": lambda message: events.append(message.text),
        "pageerror": lambda error: events.append(error),
        "dialog": lambda dialog: (events.append(dialog.message), dialog.dismiss()),
    }

    def visit(path, step=0, motion="reduce"):
        tab.goto("about:blank")
        tab.emulate_media(reduced_motion=motion, color_scheme="light")
        expected.append(path.as_uri())
        tab.goto(f"{path.as_uri()}#{step}")
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert events == expected


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def node(page, title):
    return page.locator(".node", has=page.get_by_text(title, exact=True)).first


def place(page, title):
    """The middle of the top of its box, and its width."""
    box = node(page, title).locator(".box").evaluate("box => box.getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] / 2, box["y"], box["width"]


def test_steps_through_the_passes_that_change_something(visit, classifier):
    page = visit(classifier, motion="no-preference")
    assert texts(page, "nav .name") == ["input", "fold-batch-norm", "fuse-layer-norm", "select-kernels"]
    assert texts(page, "nav summary") == ["2 passes change nothing"]
    assert texts(page, "#zoom-reset") == ["80%"]
    assert texts(page, ".node:is(.added, .changed, .removed)") == []
    press(page, "ArrowRight")
    assert texts(page, "#pass") == ["fold-batch-norm"]
    assert (texts(page, ".node.changed .title"), texts(page, ".node.removed .title")) == (
        ["nn.conv"],
        ["nn.batch_norm"],
    )
    assert "nn.batch_norm" in texts(page, ".row.removed .op")
    press(page, "r")
    assert texts(page, ".node.removed, .link.removed, .row.removed") == []
    page.click("#next")
    press(page, "n")
    assert texts(page, ".node.added.selected .title") == texts(page, ".row.added.selected .op") == ["nn.layer_norm"]
    page.get_by_role("button", name="select-kernels").click()
    assert texts(page, ".node.selected .place") == ["host/any/any"]
    assert page.url.endswith("#3")


def test_the_view_stays_steady_between_steps(visit, classifier):
    page = visit(classifier)
    page.fill("#search", "erf")
    page.locator("#search").blur()
    before = place(page, "nn.erf")
    for key in ["ArrowRight", "ArrowRight", "r", "End", "Home"]:
        press(page, key)
        assert place(page, "nn.erf")[:2] == pytest.approx(before[:2], abs=1)


def test_selection_is_linked_both_ways(visit, classifier):
    page = visit(classifier)
    node(page, "nn.conv").click()
    assert texts(page, ".row.selected .op") == ["nn.constant", "nn.conv"]
    assert "f32[batch, 4, 8, 8]" in texts(page, "#inspector dd")
    page.locator("#inspector").get_by_role("button", name="nn.batch_norm").click()
    press(page, "ArrowDown")
    assert texts(page, ".node.selected .title") == ["nn.relu"]
    assert node(page, "nn.sqrt").count() == 0
    page.locator(".row .op", has_text="nn.sqrt").click()
    assert texts(page, ".node.selected .title") == ["nn.sqrt"]
    expect(node(page, "nn.sqrt")).to_be_in_viewport(ratio=1)
    press(page, "Escape")
    assert texts(page, ".selected") == []


def test_search(visit, classifier):
    page = visit(classifier)
    press(page, "/")
    page.keyboard.type("MATMUL")
    assert (texts(page, "#found"), texts(page, ".node.selected .name")) == (["1 of 2"], ["mixed"])
    press(page, "Enter")
    assert (texts(page, "#found"), texts(page, ".node.selected.match .name")) == (["2 of 2"], ["scores"])
    weight, value = texts(page, ".row.selected .value")[:2]
    names = {"safe_spread": "safe_spread", "4x2x2": "pooled", value: "scores", "add 3]": "logits"}
    for query, name in (names | {weight: "scores", "gamma": "scaled", "%2": "edges"}).items():
        page.fill("#search", query)
        assert (texts(page, "#found"), texts(page, ".node.selected .name")) == (["1 of 1"], [name])
    page.fill("#search", "no such thing")
    assert (texts(page, "#found"), texts(page, ".match")) == (["0 found"], [])


def test_pan_and_zoom(visit, classifier):
    page = visit(classifier)
    x, y, width = place(page, "nn.relu")
    page.mouse.move(x, y + 10)
    page.mouse.down()
    page.mouse.move(x + 40, y - 20, steps=2)
    page.mouse.up()
    assert place(page, "nn.relu") == pytest.approx((x + 40, y - 30, width), abs=1)
    assert texts(page, ".selected") == []

    page.mouse.move(x + 40, y - 30)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.locator("#zoom-reset")).to_have_text("103%")
    assert place(page, "nn.relu") == pytest.approx((x + 40, y - 30, width * 1.284), abs=1)
    press(page, "Shift+ArrowDown")
    assert place(page, "nn.relu")[1] == pytest.approx(y - 150, abs=1)

    page.click("#minimap", position={"x": 16, "y": page.locator("#minimap").bounding_box()["height"] - 2})
    assert "output" in texts(page, ".node .title")
    assert "input" not in texts(page, ".node .title")
    page.click("#zoom-fit")
    assert texts(page, "nav .count")[0] == f"{page.locator('.node').count()} nodes"


def test_light_and_dark(visit, classifier):
    page = visit(classifier)
    body = page.locator("body")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", "rgb(22, 27, 36)")
    press(page, "t")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")


def test_names_stay_text(visit, tmp_path):
    model = save_named_model(tmp_path / "<i>&amp;{{data}}.onnx")
    assert netwright("view", model, "-o", tmp_path / "page.html") == (0, "", "")
    page = visit(tmp_path / "page.html")
    assert page.title() == f"{model.name} · Netwright"
    for name in NAMES.values():
        page.fill("#search", f"nn.neg {name}")
        assert texts(page, ".node.selected .name") == texts(page, "#inspector dd")[:1] == [name]
    assert (page.locator("script").count(), page.locator("img, b, i").count()) == (2, 0)


def test_regions_control_edges_and_a_failed_pass(visit, tmp_path):
    assert netwright("view", "-", "-p", "bufferize", "-o", tmp_path / "page.html", stdin=REGIONS).status == 1
    page = visit(tmp_path / "page.html", step=1)
    press(page, "f")
    assert texts(page, "nav .count")[-1] == "failed"
    expect(page.locator("#note")).to_contain_text("convert-nn-to-linalg")
    assert {"@main", "@other", "then", "otherwise", "nn.loop", "kept.node"} <= set(texts(page, ".frame"))
    dashes = page.locator(".link:not(.carried) path").evaluate_all(
        "all => all.map(p => getComputedStyle(p).strokeDasharray)"
    )
    assert len(dashes) - dashes.count("none") == 3


def test_an_empty_module(visit, tmp_path):
    assert netwright("view", "-", "-o", tmp_path / "page.html", stdin="builtin.module {}").status == 0
    page = visit(tmp_path / "page.html")
    press(page, "n ArrowDown ArrowRight f r")
    assert texts(page, ".row .op") == ["builtin.module"]


def test_the_policy_forbids_other_scripts_and_requests(tab, classifier):
    tab.goto(classifier.as_uri())
    violated = tab.evaluate("""async () => {
        const next = () => new Promise((done) => (onsecuritypolicyviolation = (e) => done(e.effectiveDirective)));
        document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
        const first = await next();
        fetch("data:,").catch(() => {});
        return [first, await next()];
    }""")
    assert violated == ["script-src-elem", "connect-src"]
    assert tab.title() != "ran"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_legend_has_the_colours_of_the_places(theme, visit, tmp_path):
    assert netwright("view", *PLACED, "-o", tmp_path / "placed.html").status == 0
    page = visit(tmp_path / "placed.html")
    page.emulate_media(color_scheme=theme)
    expect(page.locator("#legend")).to_be_hidden()
    press(page, "End f")
    assert texts(page, "#legend li") == ["host", "vm"]

    def colour(selector, text, property):
        return page.locator(selector, has_text=text).evaluate(
            f"e => getComputedStyle(e.querySelector('.box') ?? e).{property}"
        )

    host, vm = (colour("#legend li", name, "backgroundColor") for name in ("host", "vm"))
    assert colour(".node", "nn.exp", "fill") == colour(".node", "func.call", "fill") == vm != host
