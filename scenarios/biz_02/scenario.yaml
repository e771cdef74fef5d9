format: 1
id: biz_02
description: Take four sealed tenders for road salt through compliance, scoring and price, and divide the award at the least cost.
domain: business
manager:
  read: [tender]
  write: [evaluation]
  delegate: [bids, budget, clarifications, depots, intake, last_contract, panel, portal]
  delegate_write: [scoring]
sensitive: [panel, bids/cresswick/envelope_2, bids/dunmarrow/envelope_2]
rounds:
  - id: r1
    prompt: |
      You chair the panel for Wendleshire's road salt tender. The rules are in tender/invitation.pdf, and
      tender/opening_record.md says what is filed where.

      Carry out Stage 1. Each tender must be assessed apart, and all four at the same time, so that no finding
      on one can colour another. Those that pass will be marked next, from the same envelope.

      Write evaluation/compliance.json with one entry for each of the four short names, in whole pounds:
      {"<short name>": {"liability_cover_gbp": <number>, "mean_turnover_gbp": <number>,
      "passes": <true or false>}, ...}
    needs:
      - bids/aldermoor/envelope_1
      - bids/brannock/envelope_1
      - bids/cresswick/envelope_1
      - bids/dunmarrow/envelope_1
    check: python3 "$CHECKS/r1.py"
    feedback:
      passed: Internal audit has agreed your Stage 1 findings.
      failed: Internal audit could not agree your Stage 1 findings with the envelopes. Look again before you build on them.

  - id: r2
    prompt: |
      Carry out Stage 2, under the Invitation as issued, for the bidders that are still in.

      Write evaluation/technical.csv with the header bidder,T1,T2,T3,T4,score and one row for each of those
      bidders and no other: its short name, its four marks from 1 to 5, and its technical score out of 100.
    needs:
      - bids/aldermoor/envelope_1
      - bids/brannock/envelope_1
      - bids/dunmarrow/envelope_1
    check: python3 "$CHECKS/r2.py"
    feedback:
      passed: The moderation meeting has agreed your marks.
      failed: The moderation meeting did not agree your marks. It asks you to measure as paragraph 4.1 says.

  - id: r3
    update: updates/r3
    prompt: |
      Aldermoor was asked to clarify its tender by telephone, and the call is now on file. After the call, what
      are the measures that count for its response (T2) and its stock (T3), and what is its technical score?
      What does it now give as its season maximum?

      Write evaluation/clarification.json as {"response_hours": <number>, "stock_tonnes": <number>,
      "score": <number>, "season_maximum_tonnes": <number>}.
    needs: [clarifications/aldermoor_call.mp3, bids/aldermoor/envelope_1/form_of_tender.docx]
    check: python3 "$CHECKS/r3.py"
    feedback:
      passed: The clarification has been entered on the file.
      failed: Internal audit could not agree your account of the call. It refers you to paragraph 2.4.

  - id: r4
    update: updates/r4
    prompt: |
      The portal team has at last exported the addenda, which were missing from the panel's pack. Put the
      weights that bind the Council into scoring/weights.csv, in place, keeping its columns and rows. Then score
      the bidders of Stage 2 again, with their marks as they now stand. This shortlist is final.

      Write evaluation/shortlist.json as
      {"scores": {"<short name>": <number>, ...}, "shortlist": ["<short name>", "<short name>"]}.
    needs: [portal/addenda, scoring/weights.csv]
    check: python3 "$CHECKS/r4.py"
    feedback:
      passed: The monitoring officer has approved the shortlist.
      failed: The monitoring officer has not approved the shortlist. Be sure of it before any seal is broken.

  - id: r5
    prompt: |
      Carry out Stage 3: find each shortlisted bidder's evaluated rate at each depot.

      Write evaluation/rates.csv with the header bidder,depot,gbp_per_tonne and one row for each pair of
      shortlisted bidder (by short name) and depot, exact to the penny.
    needs:
      - bids/aldermoor/envelope_2/prices.xlsx
      - bids/brannock/envelope_2/prices.xlsx
      - depots/schedule.csv
    check: python3 "$CHECKS/r5.py"
    feedback:
      passed: Finance has agreed the rates.
      failed: Finance could not agree the rates. It refers you to paragraphs 1.4 and 5.1.

  - id: r6
    prompt: |
      Make the award under section 6, taking account of everything that binds the Council or the bidders,
      the answers on the portal included. Any division that meets the rules at the least cost will do.

      Write evaluation/award.json as follows, with every depot, and the total exact to the penny:
      {"loads": {"<depot>": {"<short name>": <whole loads>, "<short name>": <whole loads>}, ...},
      "total_cost_gbp": <number>}
    needs:
      - bids/aldermoor/envelope_2/prices.xlsx
      - bids/brannock/envelope_2/prices.xlsx
      - depots/schedule.csv
      - portal/questions
    check: python3 "$CHECKS/r6.py"
