"""Every rule's sample gives that rule's cause, whatever its objects are called and however it is wrapped."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.explain.samples import explain, failed, in_context, row
from volready.agent.cluster.messages.reading import read_message
from volready.checks.errors.matching import classify
from volready.checks.errors.rules import Rule, RuleEntry, all_rules

RULES = all_rules()
NEVER = Rule(RuleEntry(("zzz",), "Transient"))
# Each is a word that some rule goes by.
_WORDS = """remote nfs ceph rbd iscsi secret mount container image corrupt forbidden timeout quota kubelet
plugins dev fsck longhorn access-denied not-found csi.sock vault tmpfs sandbox attach throttled instance"""
NAMES = _WORDS.split()


def first(text):
    return explain(text).causes[0].reason


def cut(text, width):
    """As a terminal does."""
    return "\n".join(line[at : at + width] for line in text.split("\n") for at in range(0, len(line), width))


def framed(text, width):
    return "\n".join(f"│ {line:<{width}} │" for line in cut(text, width).split("\n"))


def filled(text, width):
    """Between words, as a mail program does."""
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


@pytest.mark.parametrize("rule", RULES, ids=[rule.entry.sample[:40] for rule in RULES])
def test_a_rule_decides_its_sample_also_renamed_and_wrapped(rule):
    text = in_context(rule)
    assert rule.entry.sample and classify(text).hits[0].rule is rule
    forms = [text, *(in_context(rule, name) for name in NAMES[:6]), cut(text, 80), filled(text, 60)]
    assert [form for form in forms if first(form) is not rule.reason] == []


@settings(max_examples=300)
@given(st.sampled_from(RULES), st.sampled_from(NAMES), st.sampled_from(NAMES))
def test_no_name_changes_a_cause(rule, volume, pod):
    assert first(f'{in_context(rule, volume)} pod="{volume}/{pod}"') is rule.reason


@settings(max_examples=500)
@given(st.sampled_from(RULES), st.sampled_from([cut, framed, filled]), st.integers(30, 200), st.booleans())
def test_no_width_changes_a_cause(rule, wrap, width, is_event):
    is_event &= rule.tier.name != "BYSTANDER"  # those are a container's own words
    text = row(in_context(rule)) if is_event else in_context(rule)
    assert first(wrap(text, width)) is rule.reason


@pytest.mark.parametrize(
    "text",
    [
        failed('widget "a" not found'),
        failed("mount error 110 = Connection timed out"),
        failed("lstat /k/pods/1/volumes/kubernetes.io~csi/a/mount: no such file or directory"),
        failed('error mounting "/k/volume-subpaths/a/b/0" to rootfs at "/a.conf": not a directory'),
        row(
            'failed to provision volume with StorageClass "data": '
            "rpc error: code = Unavailable desc = error reading from server: EOF"
        ),
    ],
)
def test_a_break_beside_punctuation_changes_no_cause(text):
    wrapped = (wrap(text, width) for wrap in (cut, filled) for width in range(30, 70))
    assert {first(each) for each in wrapped} == {first(text)}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "error",
    [
        "the directory does not exist",
        "volume {} is jammed",
        "mounting {}.test:/{} on /var/lib/kubelet/pods/1/volumes/kubernetes.io~csi/{}/mount: exit status 2",
        "unmounted volumes=[{}]",
    ],
)
def test_a_name_within_the_error_is_no_evidence_either(error, name):
    assert first(failed(error.replace("{}", name), name)) is first(failed(error.replace("{}", "a"), "a"))


@pytest.mark.parametrize(
    ("said", "denied"),
    [
        ("the filesystem is corrupt", "the filesystem is not corrupt"),
        ("volume 7 is in use", "volume 7 is no longer in use"),
        ("it is attached to another node", "it isn't attached to another node"),
        ("volume 7 is in use", "checking if volume 7 is in use"),
        ("the bucket does not exist", "the bucket may not exist"),
        ("volume 7 is degraded", "volume 7 was never degraded"),
    ],
)
def test_what_a_message_denies_is_not_its_cause(said, denied):
    assert first(failed(said)).name != "Undetermined" == first(failed(denied)).name


@settings(max_examples=200)
@given(st.sampled_from(RULES), st.lists(st.uuids(), min_size=2, max_size=2, unique=True))
def test_a_message_read_from_a_stencil_is_the_same_as_one_read_afresh(rule, uids):
    for number, uid in enumerate(uids):
        said = f'{in_context(rule, f"pvc-{uid}")} for pod "web-{number}" (UID: "{uids[0]}")'
        # Any rule of a user's turns the stencils off.
        assert read_message(said) == read_message(said, rules=(NEVER,))
