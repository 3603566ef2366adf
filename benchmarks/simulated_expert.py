"""An expert who knows every photo's label, works the real queue, and counts their taps."""

from benchmarks.season import EXPERT
from data.cases import contact_sheets, drafts, reviews, selection, similar
from data.cases.reviews import Finding, FindingKind
from data.cases.store import get_case
from data.db.connection import transaction

MENU_TAPS = 3  # for a label that has no button: Another label, its crop, and its condition
WORTH_A_SHEET = 3  # like cases. With fewer, the expert gives up on sheets for as many cards


class SimulatedExpert:
    """With `bulk` it uses contact sheets, and without only cards."""

    def __init__(self, db, truth, *, bulk):
        self.db, self.truth, self.bulk = db, truth, bulk
        self.taps, self.unticks, self.reviewed = 0, 0, 0
        self._sheet, self._cards_due = None, 0

    def work(self, space, until_taps):
        """Review until that many taps are spent in all. False once nothing waits."""
        while self.taps < until_taps:
            with transaction(self.db):
                if self._sheet:
                    self._work_sheet(space)
                elif case := selection.take_next(self.db, EXPERT.id, space):
                    self._work_card(space, case)
                else:
                    return False
        return True

    def _work_card(self, space, case):
        label = self.truth[case.id]
        if (
            self.bulk
            and not self._cards_due
            and similar.may_review_in_bulk(self.db, case.id, EXPERT.id)
        ):
            self.taps += 1
            shown = contact_sheets.first_sheet(self.db, space, case, EXPERT.id)
            if sum(self.truth[number] == label for number in shown.numbers) >= WORTH_A_SHEET:
                self._sheet = contact_sheets.create(self.db, EXPERT.id, shown, None), label
                return
            self._cards_due = WORTH_A_SHEET  # this card is still there, above the sheet
        self._cards_due = max(0, self._cards_due - 1)
        has_button = label in similar.card_labels(self.db, space, case)
        self.taps += 1 if has_button else MENU_TAPS
        reviews.record(self.db, case.id, EXPERT, Finding(FindingKind.LABEL, label))
        self.reviewed += 1

    def _work_sheet(self, space):
        (sheet, label), self._sheet = self._sheet, None
        odd = [each.position for each in sheet.cases if self.truth[each.case_id] != label]
        alike = len(sheet.cases) - len(odd)
        if odd and alike < WORTH_A_SHEET:
            self.taps += 1  # Next case
            return
        wrong = [each for each in sheet.cases if each.ticked == (each.position in odd)]
        for each in wrong:
            drafts.tick(self.db, sheet, each.position, not each.ticked)
        sheet = drafts.get(self.db, sheet.id, EXPERT.id)
        cases = [get_case(self.db, each.case_id) for each in sheet.cases]
        offered = contact_sheets.likely_labels(self.db, space, cases, sheet.finding and label)
        unticks = min(len(wrong), 1 + alike, 1 + len(odd))  # or begin with Untick all or Tick all
        self.unticks += unticks
        self.taps += unticks + (1 if label in offered else MENU_TAPS)
        finding = Finding(FindingKind.LABEL, label)
        following = contact_sheets.next_sheet(self.db, space, sheet, label, EXPERT.id)
        self.reviewed += len(contact_sheets.record(self.db, sheet, EXPERT, finding))
        if following.numbers:
            draft = contact_sheets.create(self.db, EXPERT.id, following, label, sheet.odd_ones)
            self._sheet = draft, label
