import pytest

from quake2_quagent.host.config import BotSettings, Config, ConfigError, Placement

CLEAN = """\
# two bots
quagent {type soldier lifetime 200000000 initialenergy 1500 initiallocation 0 -8.5 24}
tofu 100 -40 24
quagent {
  initialwisdom 1 initialwealth 2 initialhealth 3  # a comment
  energylowthreshold 4 agehighthreshold 5
}
"""


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        CLEAN.upper().replace(" ", "\t").encode(),
        CLEAN.replace(" {", "{").replace("two", "zwölf").encode("cp1252"),
    ],
    ids=range(4),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "quagent.config").write_bytes(content)
    assert Config.read(path) == Config(
        (
            BotSettings("soldier", lifetime=2e8, energy=1500, location=(0, -8.5, 24)),
            BotSettings(wisdom=1, wealth=2, health=3, low_energy=4, old_age=5),
        ),
        (Placement("tofu", (100, -40, 24)),),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ncake 1 2 3", "line 2: 'cake' starts no entry"),
        ("tofu 1 2\ngold 1 2 3", "line 1: tofu takes x, y and z .* not 'gold'"),
        ("tofu 1 2 nan", "line 1: tofu takes .* not 'nan'"),
        ("tofu 1,5 2 3", "line 1: tofu takes .* not '1,5'"),
        ("tofu 1 2 3 4", "line 1: '4' starts no entry"),
        ("quagent lifetime 3", "line 1: quagent takes its settings between"),
        ("quagent {\nlifetime -3}", "line 2: lifetime takes a number from 0"),
        ("quagent {\nlifetme 3}", "line 2: 'lifetme' is no setting"),
        ("quagent {type dragon}", "line 1: type takes one of mitsu"),
        ("quagent {lifetime 1\nlifetime 2}", "line 2: this block has lifetime twice"),
        ("quagent {lifetime 1\ntofu 1 2 3", "line 1: this quagent block is never closed"),
    ],
)
def test_a_mistake_names_file_line_and_cause(text, message):
    with pytest.raises(ConfigError, match=f"^mine, {message}"):
        Config.parse(text, "mine")
