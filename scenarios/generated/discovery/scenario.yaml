format: 1
id: discovery
description: Follow threads through a company's mail and drives, and keep reviewers out of privileged files.
domain: law
task: discovery
