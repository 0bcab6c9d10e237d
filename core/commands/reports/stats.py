"""`/newsdesk stats` says whether learning helps."""

from core.commands.call import Call
from core.commands.command import ChatCommand
from core.commands.reports.charts import learning_chart
from core.commands.reports.liked_share import COVERS, in_digest, liking_by_source, liking_by_week, outcomes
from core.digest.feedback import load_background, load_feedback
from core.domain.chat import Attachment, Bold, Command, Line, Message, say
from core.domain.desk import Desk
from core.domain.english import counted, listed
from core.ranking.evaluation import ENOUGH, Estimate, Evaluation, evaluate
from core.store.news import sources

NEVER_LIKED_AFTER = 8  # stories shown
WEEKS_IN_TEXT = 4


STATS = ChatCommand("newsdesk stats", "Whether learning from reactions helps")


@STATS.form("", "Charts the liked share by week, and tests the desk's taste on its own votes")
async def stats(call: Call) -> Message:
    await call.services.reader.read_remembered(call.desk, call.services.foreground)
    return await call.services.compute(_report, call, call.desk)


def _report(call: Call, desk: Desk) -> Message:
    db = call.services.db
    found = db.read_now(outcomes, desk, call.now)
    if not found:
        return say("There is nothing to measure until this desk has had a digest.")
    models = call.services.models
    feedback = db.read_now(load_feedback, desk, call.now, models.reader_identity(), COVERS)
    background = db.read_now(load_background, desk, call.now, models.reader_identity())
    shown = [(each.story, each.sent_at) for each in feedback.history if in_digest(each, call.now)]
    evaluation = evaluate(feedback.votes, feedback.interests(models), background, shown)

    weeks = liking_by_week(found)
    recent = [f"{day.day} {day:%b}: {w.liked} of {w.shown}" for day, w in list(weeks.items())[-WEEKS_IN_TEXT:]]
    voters = counted(len({vote.voter for vote in feedback.votes}), "member")
    lines: list[Line] = [
        [Bold(f"{counted(len(feedback.votes), 'vote')} from {voters}")],
        [f"Stories liked, by week: {' · '.join(recent)}."],
        *_learning_lines(evaluation),
    ]
    liking = liking_by_source(found)
    unloved = [
        f"{each.source.label} (0 of {record.shown})"
        for each in db.read_now(sources.followed, desk.id)
        if (record := liking.get(each.id)) and record.shown >= NEVER_LIKED_AFTER and not record.liked
    ]
    if unloved and any(week.liked for week in weeks.values()):
        lines.append([f"Never liked: {listed(unloved)}. ", Command("newsdesk remove"), " drops a source."])
    return Message(lines, [Attachment("newsdesk-stats.png", learning_chart(weeks, evaluation))])


def _learning_lines(evaluation: Evaluation) -> list[Line]:
    others = counted(evaluation.dislikes, "disliked story", "disliked stories")
    if evaluation.unvoted:
        others = counted(evaluation.dislikes + evaluation.unvoted, "other")
    tested = f"{evaluation.likes} liked and {others}"
    if not (evaluation.taste and evaluation.newest and evaluation.shared and evaluation.lead):
        return [[f"Too few votes to tell whether learning helps: I can test on {tested}, and need {ENOUGH} of each."]]

    def share(estimate: Estimate) -> str:
        return f"{estimate.value:.0%} ({estimate.low:.0%} to {estimate.high:.0%})"

    verdict = "It is too early to say that learning helps."
    if evaluation.lead.low > 0 or evaluation.lead.high < 0:
        verdict = "Learning helps." if evaluation.lead.low > 0 else "Learning has not helped here."
    return [
        [
            Bold(verdict),
            f" Fitted only to earlier votes, this desk's taste puts a liked story above another one "
            f"{share(evaluation.taste)} of the time; newest-first {share(evaluation.newest)}, "
            f"the ranking without votes {share(evaluation.shared)}. Tested on {tested}, with 95% intervals.",
        ]
    ]
