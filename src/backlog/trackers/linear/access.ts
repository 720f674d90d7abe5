export const API_URL = "https://api.linear.app";

export const TOKEN_REMEDY = "Export LINEAR_API_KEY, with a personal API key that may read and write.";
