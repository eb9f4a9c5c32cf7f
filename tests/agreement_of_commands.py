"""What it means for `explain` and `predict` to agree on one pod."""

from tests.generated_faults import fault_types

# `explain` says this of a claim while it waits; `predict` says what will become of it.
_OUTCOME = "claim.unbound"


def assert_agreement(prediction, causes):
    failing = [each for each in prediction["causes"] if each["status"] == "fail"]
    if failing and failing[0]["reason"] != "NotAVolumeProblem":
        # Where an agent and an error message say the same, `explain` gives the id of the message's rule.
        key = "reason" if failing[0]["id"].startswith(("node.", "server.")) else "id"
        assert failing[0][key] in [each[key] for each in causes], (prediction, causes)
    of_objects = {each.id for each in fault_types()} - {_OUTCOME}
    for cause in (each for each in causes if each["confidence"] == "certain" and each["id"] in of_objects):
        assert cause["id"] in [each["id"] for each in prediction["causes"]], (prediction, causes)
