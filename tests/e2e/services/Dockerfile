# Stand-ins for the official images, with the real servers. The test adds a last line that chooses a stage.
FROM debian:trixie-slim AS debian
RUN apt-get update && apt-get install --yes --no-install-recommends memcached redis-server
RUN mkdir /alone && cp --parents --dereference /usr/bin/memcached $(ldd /usr/bin/memcached | grep -o '/[^ ]*') /alone

# It starts as root, gives its volume to its own user, and becomes that user.
FROM debian AS redis
VOLUME /data
WORKDIR /data
EXPOSE 6379
ENTRYPOINT ["sh", "-c", "chown -R redis . && exec setpriv --reuid redis --regid redis --clear-groups \"$@\"", "sh"]
CMD ["redis-server", "--protected-mode", "no"]

# It has no shell and no list of users.
FROM scratch AS memcached
COPY --from=debian /alone /
USER 11211
EXPOSE 11211
CMD ["/usr/bin/memcached"]

FROM PHP_IMAGE AS php
RUN mkdir /libraries && cd /usr/lib/postgresql/17/bin \
 && cp $(ldd postgres initdb psql | grep -o '=> /[^ ]*' | cut -c4- | sort -u | grep -vE '/lib[cm]\.so') /libraries

FROM debian AS postgres
COPY --from=php /libraries /usr/local/lib
COPY --from=php /usr/lib/postgresql /usr/lib/postgresql
COPY --from=php /usr/share/postgresql /usr/share/postgresql
COPY --from=php /usr/share/zoneinfo /usr/share/zoneinfo
COPY postgres-entrypoint /usr/local/bin/
RUN ldconfig && useradd --system postgres && install -d -o postgres /run/postgresql
ENV PATH=/usr/lib/postgresql/17/bin:$PATH PGDATA=/var/lib/postgresql/data
VOLUME /var/lib/postgresql/data
EXPOSE 5432
STOPSIGNAL SIGINT
ENTRYPOINT ["postgres-entrypoint"]
CMD ["postgres"]
