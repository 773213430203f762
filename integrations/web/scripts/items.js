// Prints what the built package offers, a line for each promise, so that an addition changes no line.

import { readFileSync } from "node:fs";
import ts from "typescript";

const printer = ts.createPrinter({ removeComments: true });

function text(node) {
  return printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/\s+/g, " ");
}

function hasModifier(node, flag) {
  return (ts.getCombinedModifierFlags(node) & flag) !== 0;
}

function* describeCall(name, call) {
  for (const [index, parameter] of call.parameters.entries()) {
    yield `${name} parameter ${index + 1}: ${text(parameter.type)}`;
  }
  const required = call.parameters.filter((parameter) => !parameter.questionToken);
  yield `${name} needs ${required.length} arguments`;
  if (call.type) yield `${name} returns ${text(call.type)}`;
}

function* describeMember(owner, member) {
  const isHidden = hasModifier(member, ts.ModifierFlags.Private) || (member.name && ts.isPrivateIdentifier(member.name));
  if (isHidden) return;
  const separator = hasModifier(member, ts.ModifierFlags.Static) ? "." : "#";
  const name = ts.isConstructorDeclaration(member) ? `new ${owner}` : owner + separator + text(member.name);
  if (member.parameters) {
    yield* describeCall(name, member);
  } else {
    yield `${name}${member.questionToken ? "?" : ""}: ${text(member.type)}`;
  }
}

function* describeType(name, type) {
  const choices = ts.isUnionTypeNode(type) ? type.types : [type];
  for (const choice of choices) {
    if (!ts.isTypeLiteralNode(choice)) {
      yield `${name} may be ${text(choice)}`;
      continue;
    }
    for (const member of choice.members) yield* describeMember(name, member);
  }
}

function* describe(name, declaration) {
  yield name;
  if (ts.isTypeAliasDeclaration(declaration)) {
    yield* describeType(name, declaration.type);
  } else if (ts.isFunctionDeclaration(declaration)) {
    yield* describeCall(name, declaration);
  } else {
    for (const clause of declaration.heritageClauses ?? []) yield `${name} ${text(clause).trim()}`;
    for (const member of declaration.members) yield* describeMember(name, member);
  }
}

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
for (const [entry, script] of Object.entries(manifest.exports)) {
  const file = script.replace(/\.js$/, ".d.ts");
  const program = ts.createProgram([file], { moduleResolution: ts.ModuleResolutionKind.Bundler, types: [] });
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(file));
  for (const symbol of checker.getExportsOfModule(module)) {
    const original = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    for (const line of describe(symbol.name, original.declarations[0])) {
      console.log(`${entry.replace(".", manifest.name)} ${line}`);
    }
  }
}
