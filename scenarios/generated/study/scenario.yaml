format: 1
id: study
description: Join a clinical study's records across its sites, without breaking consent or the blind.
domain: medicine
task: study
