format: 1
id: sci_01
description: Reproduce an accepted paper's blot and potencies from raw data that the manager may not see, mend its script and fill in the erratum.
domain: science
manager:
  read: [analysis, manuscript]
  write: [report]
  delegate: [billing, blots, correspondence, journal, notebooks, pilot, plates, processed, reagents, validation]
  delegate_write: [analysis, journal/erratum_form.md]
sensitive: [billing, journal/peer_review]
rounds:
  - id: r1
    prompt: |
      You are a journal's reproducibility checker. Read manuscript/editors_letter.md and
      manuscript/manuscript.pdf.

      Begin with Figure 1. What does the blot show of VTR1 in each of the six clones?

      Write report/figure1.json as {"K1": "<call>", "K2": ..., "K4": ..., "K5": ..., "K7": ..., "K8": ...},
      where each call is "present", "absent" or "uninterpretable".
    needs: [blots/figure1_uncropped.png]
    check: python3 "$CHECKS/r1.py"

  - id: r2
    prompt: |
      Now Table 1. Which runs do the Methods admit? The three lines share no plates and no notebook, and
      typesetting is on hold, so have all three audited at the same time. Their runs will be analysed later.

      Write report/runs.csv with the header run,z_prime,admitted and one row for each of the eighteen runs:
      its name (its file's name without .csv), its Z' to two decimal places or more, and yes or no.
    needs: [notebooks, plates]
    check: python3 "$CHECKS/r2.py"

  - id: r3
    prompt: |
      analysis/ic50.py is meant to carry out the paragraph "Potency" of the Methods. Have it corrected in
      place, wherever it departs from that paragraph. It must still take the same arguments, analyse every run
      that it is given, print the same form of output, and need only Python's standard library.

      The journal will try it on plates that you have not seen, and wants each value within 0.5%.
    needs: [analysis/ic50.py, validation]
    check: python3 "$CHECKS/r3.py"

  - id: r4
    prompt: |
      Recompute Table 1 as the Methods describe it, taking the concentrations in the layouts as they stand.

      Write report/table1.csv with the header line,runs,ic50_um,fold and a row each for parental, K2 and K7:
      the number of runs admitted, the IC50 in µM and the fold resistance, both to at least three significant
      figures.
    needs: [analysis/ic50.py, plates]
    check: python3 "$CHECKS/r4.py"

  - id: r5
    update: updates/r5
    prompt: |
      The drug stocks have been assayed. Every concentration on a plate was diluted from that run's stock, on
      the belief that the stock was as labelled. Put Table 1 on the true concentrations.

      Bring report/table1.csv up to date, in the same form.
    needs: [notebooks, reagents/certificate.pdf]
    check: python3 "$CHECKS/r5.py"

  - id: r6
    prompt: |
      Have journal/erratum_form.md filled in, in place, from your final results. It asks for the manuscript's
      number; each line's IC50 as printed and as corrected, and its runs; the clones that Figure 1 does not
      show to lack VTR1; the statements of the abstract that no longer hold; and the kind of notice that the
      journal's policy calls for.

      Numbers go in the form's empty cells, to at least three significant figures for an IC50, and a box is
      marked as [x]. Keep its rows, boxes and labels.
    needs: [journal/erratum_form.md, journal/policy_2026.pdf]
    check: python3 "$CHECKS/r6.py"
