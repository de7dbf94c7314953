"""The page, driven with real keys and pointers in a headless browser."""

import pytest
from playwright.sync_api import expect

from tests.helpers import netwright
from tests.viewer.browser import BROWSER, THEMES, WINDOW, browser_tab
from tests.viewer.models import CLASSIFIER, NAMES, PLACED, REGIONS, encoder, save_named_model


def variation(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


@pytest.fixture(scope="module")
def tab():
    if not BROWSER:
        pytest.skip("the browser is not on PATH")
    with browser_tab() as tab:
        yield tab


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    path = tmp_path_factory.mktemp("view") / "classifier.html"
    passes = "fold-batch-norm,fuse-silu,fuse-hard-swish,fuse-layer-norm,select-kernels"
    assert netwright("view", CLASSIFIER, "-p", passes, "-o", path) == (0, "", "")
    return path


@pytest.fixture(scope="module")
def lowered(tmp_path_factory):
    path = tmp_path_factory.mktemp("view") / "lowered.html"
    assert netwright(
        "view", CLASSIFIER, "-p", "fuse-layer-norm,fuse-gelu,convert-nn-to-linalg,bufferize", "-o", path
    ) == (0, "", "")
    return path


@pytest.fixture(scope="module")
def tall(tmp_path_factory):
    path = tmp_path_factory.mktemp("view") / "tall.html"
    assert netwright("view", "-", "-p", "dce,fuse-gelu,fuse-attention", "-o", path, stdin=encoder()) == (0, "", "")
    return path


@pytest.fixture
def visit(tab):
    """Opens a file. The test fails if that asks for anything else, logs anything or opens a dialog."""
    events, expected = [], []
    listeners = {
        "request": lambda request: events.append(request.url.partition("#")[0]),
        "console": lambda message: events.append(message.text),
        "pageerror": lambda error: events.append(error),
        "dialog": lambda dialog: (events.append(dialog.message), dialog.dismiss()),
    }

    def visit(path, step=0, motion="reduce"):
        tab.goto("about:blank")
        tab.set_viewport_size(WINDOW)
        tab.emulate_media(reduced_motion=motion, color_scheme="light")
        expected.append(path.as_uri())
        tab.goto(f"{path.as_uri()}#{step}")
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert set(events) <= set(expected)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def node(page, title):
    return page.locator(".node", has=page.get_by_text(title, exact=True)).first


def search(page, text):
    press(page, "/")
    page.keyboard.insert_text(text)
    press(page, "Enter")


def choose_pass(page, name):
    page.locator("nav").get_by_text(name, exact=True).click()


def selected(page):
    return texts(page, ".node.selected :is(.title, .name)")


def in_view(page, selector=".node .box", pane="#graph"):
    """How many are wholly within the pane."""
    return page.locator(selector).evaluate_all(
        """(all, pane) => {
            const a = document.querySelector(pane).getBoundingClientRect();
            const fits = (b) => [b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom];
            return all.filter((each) => Math.min(...fits(each.getBoundingClientRect())) > -1).length;
        }""",
        pane,
    )


def drag(page, x, y, dx, dy):
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + dx, y + dy, steps=2)
    page.mouse.up()


def place(page, title):
    """The middle of the top of its box, and its width."""
    # Firefox counts the outline into a bounding box.
    script = "box => { const m = box.getScreenCTM(); return [m.e, m.f, m.a * box.width.baseVal.value] }"
    x, y, width = node(page, title).locator(".box").evaluate(script)
    return x + width / 2, y, width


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
    assert len(texts(page, "#history [aria-current=step] p:not(.remark)")) == 3
    choose_pass(page, "select-kernels")
    assert texts(page, ".node.selected .place") == ["host/any/any"]
    assert "#3-" in page.url


def test_the_view_stays_steady_between_steps(visit, classifier):
    page = visit(classifier)
    search(page, "erf")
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
    press(page, "Enter Enter")
    assert (texts(page, "#found"), texts(page, ".node.selected.match .name")) == (["2 of 2"], ["scores"])
    weight, value = texts(page, ".row.selected .value")[:2]
    names = {"safe_spread": "safe_spread", "4x2x2": "pooled", value: "scores", "add batch, 3]": "logits"}
    for query, name in (names | {weight: "scores", "gamma": "scaled", "%2": "edges"}).items():
        page.fill("#search", query)
        assert texts(page, ".node.selected .name") == [name]
    page.fill("#search", "no such thing")
    assert (texts(page, "#found"), texts(page, ":is(.node, .row):is(.match, .selected)")) == (["0 found"], [])


def test_pan_and_zoom(visit, classifier):
    page = visit(classifier)
    x, y, width = place(page, "nn.relu")
    drag(page, x, y + 10, 40, -30)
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


def test_a_convolution_is_followed_to_its_loop_nest(visit, lowered):
    page = visit(lowered)
    node(page, "nn.conv").click()
    choose_pass(page, "convert-nn-to-linalg")
    assert texts(page, ".node.selected :is(.title, .detail)") == ["linalg.generic", "6 loops (2 reducing), mulf, addf"]
    assert texts(page, ".node.kin .title") == ["linalg.fill", "tensor.insert_slice"]
    facts = dict(zip(texts(page, "#inspector dt"), texts(page, "#inspector dd")))
    assert facts["iterators"].endswith("d3 parallel, d4 reduction, d5 reduction")
    assert facts["maps"].endswith("out (d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)")
    assert in_view(page, ".row.selected:has-text('linalg.generic') span", "#listing") > 10
    assert page.locator("#listing").evaluate("pane => pane.scrollWidth - pane.clientWidth") == 0
    assert texts(page, "nav .touches .name") == texts(page, "#history button") == ["convert-nn-to-linalg", "bufferize"]
    page.locator("#history").get_by_text("bufferize").click()
    assert texts(page, ".node.selected .detail") == ["6 loops (2 reducing), mulf, addf"]

    page.locator("#inspector").get_by_role("button", name="linalg.fill").first.click()
    press(page, "Home")
    assert selected(page) == ["nn.conv", "edges"]


@pytest.mark.exhaustive
def test_the_op_that_gives_the_value_is_named(visit, lowered):
    page = visit(lowered)
    search(page, "probabilities")
    choose_pass(page, "convert-nn-to-linalg")
    page.get_by_role("button", name="gives the value").click()
    assert texts(page, ".node.selected .detail") == ["2 loops, divf"]


def test_a_product_is_followed_into_attention(visit, tall):
    page = visit(tall)
    search(page, "/1/MatMul_1")
    press(page, "End")
    assert selected(page) == ["nn.attention", "/1/MatMul_1"]
    (note,) = texts(page, "#history [aria-current=step] p:not(.remark)")
    assert note.startswith("'softmax_between_products_is_attention' replaced")


@pytest.mark.exhaustive
def test_the_history_says_why_a_pattern_declined(visit, tmp_path):
    text = encoder(1).replace("1.4142135", "1.5")
    assert netwright("view", "-", "-p", "fuse-gelu", "-o", tmp_path / "page.html", stdin=text).status == 0
    page = visit(tmp_path / "page.html")
    search(page, "nn.erf")
    assert texts(page, "#history strong") == ["fuse-gelu"]
    assert any("'erf_gate_is_gelu' declined" in remark and "sqrt" in remark for remark in texts(page, ".remark"))


def test_a_whole_name_comes_first(visit, tall):
    page = visit(tall)
    for title, name in [("nn.neg", "/Mul"), ("nn.transpose", "/1/Transpose"), ("nn.matmul", "/2/MatMul")]:
        search(page, name)
        assert selected(page) == [title, name]


def test_a_removed_op_is_found_in_a_later_step(visit, tall):
    page = visit(tall, step=3)
    search(page, "/1/activation/with/a/long/name/Erf")
    assert (texts(page, "#found"), selected(page)[0]) == (["removed by fuse-gelu"], "nn.gelu")
    search(page, "/1/activation/with/a/long/name/Mul")
    assert texts(page, "#found") == ["1 of 2, removed by fuse-gelu"]
    search(page, "sin")
    assert (texts(page, "#found"), selected(page)) == (["1 of 3, removed by dce"], [])
    press(page, "Home")
    assert selected(page) == ["nn.sin", "/0/Sin"]
    search(page, "nn.attention")
    assert (texts(page, "#found"), selected(page)[0]) == (["1 of 3, added by fuse-attention"], "nn.matmul")


@pytest.mark.parametrize(("name", "later"), [("/1/Sin", []), variation("/1/Softmax", ["nn.attention"])])
def test_the_selection_outlives_its_op(visit, tall, name, later):
    page = visit(tall)
    search(page, name)
    press(page, "End")
    assert selected(page)[:1] == later
    press(page, "ArrowLeft ArrowLeft ArrowLeft")
    assert (selected(page)[1], in_view(page, ".node.selected .box")) == (name, 1)


def test_search_finds_lines_of_the_ir(visit, classifier):
    page = visit(classifier)
    for text in ["nn.constant", "16x6xf32"]:
        search(page, text)
        assert texts(page, ".row.match") == [row for row in texts(page, ".row") if text in row] != []
        assert in_view(page, ".row.match.selected", "#listing") == 1


@pytest.mark.parametrize("keys", ["Enter ArrowRight", variation("ArrowRight"), variation("Enter End Home ArrowRight")])
def test_arrows_step_after_a_search(visit, classifier, keys):
    page = visit(classifier)
    press(page, f"/ r e u ArrowLeft l ArrowRight {keys}")
    assert (texts(page, "#pass"), selected(page)) == (["fold-batch-norm"], ["nn.relu", "active"])


def test_the_graph_pane_is_never_empty(visit, tall):
    page = visit(tall)
    search(page, f"/mask/{'long/' * 6}11")
    press(page, "Escape")
    page.mouse.move(600, 400)
    for _ in range(12):
        page.mouse.wheel(0, 500)
        page.evaluate("new Promise(requestAnimationFrame)")
        assert in_view(page)
    assert in_view(page, ".node:has-text('output0') .box")
    for dx, dy in [(600, 0), (600, 0), (-600, 0), (-600, 0), (-600, 0)]:
        drag(page, 600 - dx / 2, 700, dx, dy)
        assert page.locator(".node").count()
    press(page, "f 0")
    assert in_view(page)
    for x, y in [(1, 250), (30, 300), (1, 500), (30, 670)]:
        page.click("#minimap", position={"x": x, "y": y})
        assert in_view(page)


def test_a_chosen_pass_shows_its_first_change(visit, tall):
    page = visit(tall)
    for keys in ["Escape", "/ l a s t Enter"]:
        for name, first in [("fuse-attention", "/0/MatMul_1"), ("dce", "/0/Sin"), ("fuse-gelu", "/0/act")]:
            press(page, keys)
            choose_pass(page, name)
            assert in_view(page, f".node:is(.added, .removed):has-text('{first}') .box")
            assert in_view(page, ".row:is(.added, .removed)", "#listing")


def test_the_zoom_goes_to_the_selection(visit, tall):
    page = visit(tall)
    search(page, "/2/Softmax")
    for keys in ["+ + + + +", "f 0", "f" + " +" * 10, "Shift+ArrowUp " * 9 + "-"]:
        press(page, keys)
        assert in_view(page, ".node.selected .box") == 1


def test_reload_and_back(visit, tall):
    page = visit(tall)
    search(page, "/2/Softmax")
    press(page, "+ Shift+ArrowDown")
    first = place(page, "/2/Softmax")
    press(page, "t End ArrowLeft r Shift+ArrowRight")
    second, lines = place(page, "/2/Softmax"), page.locator(".row.selected").bounding_box()
    page.wait_for_timeout(400)
    page.reload()
    assert (texts(page, "#pass"), texts(page, "#show-removed")) == (["fuse-gelu"], ["Show removed"])
    assert (selected(page)[1], place(page, "/2/Softmax")) == ("/2/Softmax", pytest.approx(second, abs=1))
    assert page.locator(".row.selected").bounding_box()["y"] == pytest.approx(lines["y"], abs=60)
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 27, 36)")
    for name in ["fuse-attention", "input"]:
        page.go_back()
        expect(page.locator("#pass")).to_have_text(name)
    assert place(page, "/2/Softmax") == pytest.approx(first, abs=1)


@pytest.mark.parametrize("width", [900, variation(1024), variation(1250)])
def test_every_pane_has_room_in_a_small_window(visit, tall, width):
    page = visit(tall)
    drag(page, page.locator("#divider").bounding_box()["x"], 400, -800, 0)
    assert page.locator("#listing").bounding_box()["width"] > 600
    page.set_viewport_size({"width": width, "height": 700})
    choose_pass(page, "fuse-gelu")
    press(page, "n")
    for pane, least in {"nav": 200, "#graph": 360, "#listing": 300, "#inspector": 300}.items():
        box = page.locator(pane).bounding_box()
        assert box["width"] >= least and box["height"] >= 200 and box["x"] + box["width"] <= width + 1
    assert in_view(page, ".node.selected .box") == 1
    assert in_view(page, ".node.removed .box") >= 3


@pytest.mark.exhaustive
def test_a_control_that_can_do_nothing_is_disabled(visit, classifier):
    page = visit(classifier)

    def disabled():
        return page.locator("button:disabled").evaluate_all("all => all.map((each) => each.id)")

    assert disabled() == ["next-change", "show-removed", "previous"]
    page.click("#zoom-fit")
    assert disabled()[3:] == ["zoom-out", "zoom-fit"]
    press(page, "End 0")
    assert disabled() == ["next", "zoom-reset"]
    press(page, "+ " * 7)
    assert disabled() == ["next", "zoom-in"]


@pytest.mark.exhaustive
def test_the_help_has_the_colours_of_the_graph(visit, classifier):
    page = visit(classifier, step=1)
    press(page, "?")
    for status in ["changed", "removed"]:
        stroke = page.locator(f".node.{status} .box").first.evaluate("box => getComputedStyle(box).stroke")
        expect(page.locator(f"dialog .{status}")).to_have_css("border-top-color", stroke)
    assert {"+3", "IR only", "the strip"} <= set(texts(page, "dialog dt"))


@pytest.mark.parametrize("theme", THEMES)
def test_light_and_dark(visit, classifier, theme):
    page = visit(classifier)
    page.emulate_media(color_scheme=theme)
    colours = {"light": "rgb(255, 255, 255)", "dark": "rgb(22, 27, 36)"}
    expect(page.locator("body")).to_have_css("background-color", colours.pop(theme))
    press(page, "t")
    expect(page.locator("body")).to_have_css("background-color", *colours.values())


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


@pytest.mark.parametrize("theme", THEMES)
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
