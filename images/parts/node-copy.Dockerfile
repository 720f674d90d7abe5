COPY --from=project-node /project/ /opt/project/
# An agent program that is a script would otherwise find the project's Node in PATH.
RUN /opt/project/bin/node --version \
 && for program in /usr/local/bin/claude /usr/local/bin/codex; do \
      if [ -e "$program" ] && [ "$(head -c 19 "$program")" = '#!/usr/bin/env node' ]; then \
        sed -i --follow-symlinks '1s|/usr/bin/env node|/usr/local/bin/node|' "$program" || exit; fi; done
