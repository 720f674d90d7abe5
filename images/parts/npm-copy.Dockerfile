COPY --from=npm-{{layer}} /tools/ {{prefix}}/
