import type { ReasoningEffort } from 'openai/resources/shared';
import type { Image } from '../../common/image.ts';
import type { Thinking } from '../types.ts';

/** 5.6 for `gpt-5.6-sol`, and NaN for a model of another family. */
export const gptVersion = (id: string): number => Number(/^(?:ft:)?gpt-(\d+(?:\.\d)?)/.exec(id)?.[1]);

export const canReason = (id: string): boolean => !/^(ft:)?gpt-[34]/.test(id);

/** The least effort is `minimal` on GPT-5 and `none` after it, and each answers 400 to the other's word. */
export function effortOf(id: string, thinking?: Thinking): ReasoningEffort | undefined {
  if (!canReason(id)) return undefined;
  if (thinking === 'off') return gptVersion(id) === 5 ? 'minimal' : 'none';
  return thinking === 'minimal' && gptVersion(id) > 5 ? 'low' : thinking;
}

export const dataUrl = ({ mediaType, data }: Image): string => `data:${mediaType};base64,${data}`;

/** OpenAI takes at most 64 characters. */
export const promptCacheKey = (key?: string): string | undefined =>
  key && key.length > 64 ? key.slice(0, 32) + key.slice(-32) : key;
