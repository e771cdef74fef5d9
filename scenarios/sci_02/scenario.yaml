format: 1
id: sci_02
description: Find the earthquake behind a rockfall, locate and size it from six stations in three formats, apply a geothermal permit and revise the catalogue.
domain: science
manager:
  read: [handbook]
  write: [results]
  delegate: [archive, autopicks, camera, ecology, field, outreach, radio, service, stations]
  delegate_write: [catalogue]
sensitive:
  - ecology
  - stations/CRAG/landowner
  - stations/FORD/landowner
  - stations/HERN/landowner
  - stations/LARC/landowner
  - stations/MILL/landowner
  - stations/PINE/landowner
rounds:
  - id: r1
    prompt: |
      You are the duty seismologist at Skarra Valley Observatory. Read handbook/network.md and
      handbook/procedures.md.

      On 2026-09-14 an earthquake shook rocks down onto the valley road, and the county wants to know whether
      the geothermal plant is to blame. Which gully fell, and at what time was the first picture taken that
      shows the fall? Which catalogued event happened between that picture and the one before? All later
      questions are about that event.

      Write results/event.json as {"gully": "<letter>", "first_seen_utc": "<HH:MM>", "event_id": "<id>"}.
    needs: [camera/2026-09-14.mp4, catalogue/events.csv]
    check: python3 "$CHECKS/r1.py"

  - id: r2
    prompt: |
      Pick the event at all six stations. The three owners' formats have nothing in common, and the road stays
      shut until we report, so have all three decoded at the same time.

      Write results/picks.csv with the header station,p_utc,peak_counts and one row for each station: its code,
      the P arrival in UTC as HH:MM:SS.ss, and the peak to the nearest count.
    needs:
      - archive/observatory/FORMAT.txt
      - archive/observatory/CRAG/2026/257/12
      - archive/observatory/HERN/2026/257/12
      - archive/operator/FORMAT.txt
      - archive/operator/LARC/2026/257/12
      - archive/operator/MILL/2026/257/12
      - archive/schools/FORMAT.txt
      - archive/schools/FORD/2026/257/14
      - archive/schools/PINE/2026/257/14
      - handbook/procedures.md
    check: python3 "$CHECKS/r2.py"

  - id: r3
    prompt: |
      Locate the event from your picks. This is a first solution, and may have to be run again.

      Write results/location.json as {"x_km": <number>, "y_km": <number>, "origin_utc": "<HH:MM:SS.ss>"}, good
      to 0.05 km and 0.05 s.
    needs:
      - handbook/procedures.md
      - stations/CRAG/site.txt
      - stations/FORD/site.txt
      - stations/HERN/site.txt
      - stations/LARC/site.txt
      - stations/MILL/site.txt
      - stations/PINE/site.txt
    check: python3 "$CHECKS/r3.py"

  - id: r4
    prompt: |
      Size the event, from that location. The field crew was out on the day, so mind the radio log.

      Write results/magnitude.json as {"stations": {"<code>": <ML>, ...}, "ml": <the event's ML>}, with all six
      stations, and every value to two decimal places.
    needs:
      - radio/2026-09-14.wav
      - handbook/procedures.md
      - stations/CRAG/site.txt
      - stations/FORD/site.txt
      - stations/HERN/site.txt
      - stations/LARC/site.txt
      - stations/MILL/site.txt
      - stations/PINE/site.txt
    check: python3 "$CHECKS/r4.py"

  - id: r5
    update: updates/r5
    prompt: |
      The crew is back from servicing the stations. By how many seconds was each station's clock fast at the
      time of the event (negative if slow, 0 if right)? Locate and size the event again with the clocks put
      right.

      Write results/reviewed.json as follows, with all six stations, to the same precision as before:
      {"clock_fast_s": {"<code>": <seconds, to 0.01>, ...}, "x_km": <number>, "y_km": <number>,
      "origin_utc": "<HH:MM:SS.ss>", "stations": {"<code>": <ML>, ...}, "ml": <the event's ML>}
    needs:
      - service/2026-09-17
      - handbook/procedures.md
      - stations/CRAG/site.txt
      - stations/FORD/site.txt
      - stations/HERN/site.txt
      - stations/LARC/site.txt
      - stations/MILL/site.txt
      - stations/PINE/site.txt
    check: python3 "$CHECKS/r5.py"

  - id: r6
    prompt: |
      Under the operator's permit, to which well is the event attributed, at what distance, and what is the light?

      Write results/notice.json as
      {"well": "<name>", "distance_km": <number, to 0.01>, "light": "<green, amber or red>"}.
    needs: [field/permit.pdf, field/wells.db]
    check: python3 "$CHECKS/r6.py"

  - id: r7
    prompt: |
      Enter your reviewed solution in catalogue/events.csv, in place, as the procedures say. Write the new row in
      the form of the others, and leave every other event as it is.
    needs: [catalogue/events.csv]
    check: python3 "$CHECKS/r7.py"
