"""Small logs with known faults."""

from tests.traffic import CLAUDE, Writer, claude, message, moment, text

POLICY = Writer(7).prose(2000)


def support(calls=8, *, clock=False, policy=POLICY, seed=1, gap=20, model=CLAUDE):
    """A cached support bot. `clock` puts the time, or any text with it, ahead of the policy."""
    writer = Writer(seed)

    def call(number):
        seconds = 1000 * seed + gap * number
        aside = "" if clock is True else clock
        opening = f"Current time: {moment(seconds)} {aside}\n" if clock else ""
        system = [text(opening + policy, marked=True)]
        question = [message("user", writer.prose(30))]
        return claude(seconds, writer.prose(40), system=system, messages=question, model=model)

    return [call(number) for number in range(calls)]


def house_rule(folder, severity="warning", name="house-rule"):
    """A rule that fires on every prompt."""
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.yaml").write_text(
        f"id: {name}\ncategory: budget\nwhen: {{{severity}: 'true'}}\n"
        "message: It breaks the house rule.\nfix: Keep to it.\n"
    )
    return "--rules", folder
