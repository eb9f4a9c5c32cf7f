"""Rules have names, and where one is written down decides nothing."""

import random

import pytest

from tests.unit.explain.samples import failed, in_context
from volready.checks.errors.matching import RuleSet
from volready.checks.errors.rules import Rule, RuleEntry, all_rules
from volready.checks.errors.tables import load_table, tables_in
from volready.checks.schema import SchemaError


def test_every_rule_has_an_id_of_its_own_that_starts_with_its_files_name():
    ids = [(name, entry["id"]) for name in tables_in("subjects") for entry in load_table(name)]
    assert len({id for _, id in ids}) == len(all_rules())
    assert [id for name, id in ids if f"subjects/{id.partition('.')[0]}" != name] == []


def test_a_users_rule_may_state_an_id_or_gets_one_from_its_words():
    says = ("Array {name} is in maintenance",)
    assert Rule(RuleEntry(says, "Transient")).id == "custom.array-is-in-maintenance"
    assert Rule(RuleEntry(says, "Transient", id="acme.maintenance")).id == "acme.maintenance"
    with pytest.raises(SchemaError, match="such as nfs"):
        Rule(RuleEntry(says, "Transient", id="two words"))


def test_shuffling_the_rules_changes_no_answer():
    chance, rules = random.Random(1), list(all_rules())
    texts = [in_context(rule) for rule in rules]
    # Two errors in one clause make ties.
    texts += [failed(" ".join(rule.entry.sample for rule in chance.sample(rules, 2))) for _ in range(500)]
    answers = []
    for _ in range(3):
        chance.shuffle(rules)
        shuffled = RuleSet(rules)
        answers.append([[fit.rule.id for fit in shuffled.read(text)[1]] for text in texts])
    assert answers[0] == answers[1] == answers[2]
    assert sum(len(ids) > 1 for ids in answers[0]) > 100
