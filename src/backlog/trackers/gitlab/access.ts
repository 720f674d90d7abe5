export const TOKEN_REMEDY = "Export GITLAB_TOKEN, with an access token that has the scope `api`.";
