from argparse import ArgumentParser

from tools.reports import (
    challenge,
    channels,
    door,
    enrolment,
    free_speech,
    large,
    listening,
    phrases,
    pocket,
    promise,
    proxy,
    reasons,
    robustness,
    serve_load,
    siohan,
    wake_word,
    zamalloa,
)

REPORTS = {
    "siohan": siohan.write,
    "zamalloa": zamalloa.write,
    "refusals": pocket.write_refusals,
    "sets": pocket.write_equal_errors,
    "promise": promise.write,
    "features": promise.write_features,
    "large": large.write,
    "free-speech": free_speech.write,
    "robustness": robustness.write,
    "households": door.write_households,
    "guards": door.write_guards,
    "phrases": phrases.write,
    "forty-tries": phrases.write_forty_tries,
    "replays": door.write_replays,
    "challenge": challenge.write,
    "lockout": listening.write_lockout,
    "enrolment": enrolment.write_checks,
    "added": enrolment.write_added,
    "grades": enrolment.write_grades,
    "reasons": reasons.write,
    "channels": channels.write,
    "listening": listening.write,
    "wake": wake_word.write,
    "proxy": proxy.write,
    "load": serve_load.write,
}
parser = ArgumentParser(
    "python -m tools.reports", description="Measure, and rewrite the tables in docs/."
)
parser.add_argument("reports", nargs="+", choices=REPORTS)
for name in parser.parse_args().reports:
    REPORTS[name]()
