import type { ReasoningEffort } from 'openai/resources/shared';
import type { Image, Thinking } from '../types.ts';

export const effortOf = (thinking?: Thinking): ReasoningEffort | undefined => (thinking === 'off' ? 'none' : thinking);

export const dataUrl = ({ mediaType, data }: Image): string => `data:${mediaType};base64,${data}`;

/** OpenAI takes at most 64 characters. */
export const promptCacheKey = (key?: string): string | undefined =>
  key && key.length > 64 ? key.slice(0, 32) + key.slice(-32) : key;
