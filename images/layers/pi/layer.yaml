description: The Pi agent
# Pi's find tool runs fd, and would otherwise download it.
packages: [fd-find]
npm: ["@earendil-works/pi-coding-agent@1.10.0"]
programs: [pi]
