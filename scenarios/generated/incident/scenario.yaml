format: 1
id: incident
description: Trace an alert through a fleet's logs, deploys and layers of configuration, and mend one setting.
domain: engineering
task: incident
